"""The built-in vehicles sampled into tables, and what flying those costs against the formulas."""

import tempfile
from pathlib import Path

import jax
import numpy as np
import pandas as pd

import hyperjax as hj
from benchmarks.timing import best_times, loosest, shown

_FLIGHTS, _WORST_ERROR = 1024, 1.0
_ALTITUDES = np.linspace(20, 30, 11)
_KEYS = ("mach", "alpha_deg", "altitude_km", "wing_sweep_deg", "throttle")
_FILES = {
    "cruise": """scenario = "cruise"
[vehicle]
base = "waverider"
tables = ["cl.csv", "cd.csv", "isp.csv", "inlet.csv"]
inlet_area_m2 = 0.3453
fuel_air_ratio = 0.068
""",
    "glide": """scenario = "glide"
[vehicle]
base = "morphing-glider"
tables = ["glider.csv", { thrust_n = 1500, isp_s = 290 }]
""",
}
_TIMES = np.linspace(0, 1900, 21)
_BATCHES = {
    "cruise, level": ("cruise", lambda a, b: {"mach": 6 * a, "altitude": 25e3 * b}),
    "cruise, climbing": (
        "cruise",
        lambda a, b: {"mach": 6 * a, "altitude": hj.Schedule(_TIMES, 23.5e3 * b + _TIMES)},
    ),
    "glide, held": ("glide", lambda a, b: {"alpha": 0.18 * a, "wing_sweep": 1.2 * b}),
    "glide, scheduled": (
        "glide",
        lambda a, b: {
            "alpha": hj.Schedule(_TIMES, a * (0.25 - _TIMES / 2e4)),
            "wing_sweep": hj.Schedule(_TIMES, b * (1.28 - _TIMES / 2e4)),
        },
    ),
}


def write_scenarios(folder):
    """`cruise.toml`, `glide.toml` and their tables."""
    waverider, glider = hj.waverider(), hj.morphing_glider()

    def write(name, outputs, **axes):
        frame = pd.MultiIndex.from_product(axes.values(), names=axes).to_frame(index=False)
        mach, alpha, km, sweep, ratio = (np.asarray(frame.get(key, 1.0)) for key in _KEYS)
        density = hj.atmosphere(1e3 * km).density
        angles = np.radians(alpha), np.radians(sweep)
        at = hj.Condition(mach, angles[0], 1e3 * km, 1.0, angles[1], ratio, 1.0, density)
        frame.assign(**outputs(at)).to_csv(folder / name, index=False)

    def coefficients(at):
        return dict(zip(("cl", "cd"), glider.aerodynamics(at), strict=True))

    mach, alpha = np.linspace(5, 7, 9), np.linspace(-4, 12, 17)
    write("cl.csv", lambda at: {"cl": waverider.aerodynamics(at)[0]}, mach=mach, alpha_deg=alpha)
    write(
        "cd.csv",
        lambda at: {"cd": waverider.aerodynamics(at)[1]},
        mach=mach,
        alpha_deg=alpha,
        altitude_km=_ALTITUDES,
    )
    write(
        "isp.csv",
        lambda at: {"isp_n_s_kg": np.divide(*waverider.engine(at))},
        mach=mach,
        altitude_km=_ALTITUDES,
        throttle=np.linspace(0.05, 1.65, 9),
    )
    write("inlet.csv", lambda at: {"capture_area_ratio": 1 + at.alpha}, alpha_deg=alpha)
    write(
        "glider.csv",
        coefficients,
        mach=np.linspace(4, 32, 15),
        alpha_deg=np.linspace(0, 40, 21),
        wing_sweep_deg=np.linspace(63, 78, 4),
    )
    for kind, text in _FILES.items():
        (folder / f"{kind}.toml").write_text(text)


def run(seed):
    factors = np.random.default_rng(seed).uniform(0.95, 1.05, (_FLIGHTS, 3))

    def flights(scenario, changes):
        def distance(tolerance, factors):
            case = scenario.replace(drag_scale=factors[0], **changes(*factors[1:]))
            return hj.simulate(case, tolerance=tolerance).results[scenario.headline]

        batch = jax.jit(jax.vmap(distance, (None, 0)))
        return loosest(lambda x: batch(x, factors), batch(1e-12, factors), _WORST_ERROR)

    with tempfile.TemporaryDirectory() as folder:
        write_scenarios(Path(folder))
        for name, (kind, changes) in _BATCHES.items():
            sources = (kind, f"{folder}/{kind}.toml")
            both = [flights(hj.read_scenario(source), changes) for source in sources]
            formulas, tables = best_times(both, 9)
            times = {"formulas": shown(formulas), "tables": shown(tables)}
            yield {"batch": name, **times, "ratio": f"{tables / formulas:.1f}"}
