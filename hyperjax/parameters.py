"""Every number that a user can set, declared once for Python, files, flags and help."""

from dataclasses import dataclass, replace
from math import inf
from typing import Any

from hyperjax import units
from hyperjax.errors import InputError
from hyperjax.units import DEGREE, KILOGRAM, METRE, METRE_PER_SECOND, ONE, Quantity


@dataclass(frozen=True)
class Parameter(Quantity):
    """A settable number. The default and the range are in `unit`; no default means required."""

    default: float | None = None
    low: float = 0.0
    high: float = 1e9
    positive: bool = False
    schedulable: bool = False
    whole: bool = False
    """A count that sets the size of arrays, so that changing it compiles again."""

    def allows(self, value: Any) -> Any:
        """Whether an SI value, concrete or traced, is in range. NaN never is."""
        above = value > 0 if self.positive else value >= self.to_si(self.low)
        return above & (value <= self.to_si(self.high))

    @property
    def span(self) -> str:
        low = "above 0, up" if self.positive else f"{self.low:g}"
        return f"{low} to {self.high:g} {self.unit.symbol}".rstrip()

    def refusal(self, value: float) -> InputError:
        return InputError(f"{self.name} is {self.show(value)}; allowed: {self.span}.")


type Parameters = dict[str, Parameter]


def _named(*parameters: Parameter) -> Parameters:
    return {parameter.name: parameter for parameter in parameters}


def _limits(name: str, default: tuple[float, float], low: float, high: float) -> list[Parameter]:
    quantity = units.QUANTITIES[name]
    return [
        Parameter(f"{end}_{name}", quantity.unit, f"{word} {quantity.description}", at, low, high)
        for end, word, at in zip(("min", "max"), ("lowest", "highest"), default, strict=True)
    ]


def _control(name: str, default: float, low: float, high: float) -> Parameter:
    quantity = units.QUANTITIES[name]
    return Parameter(
        name, quantity.unit, quantity.description, default, low, high, schedulable=True
    )


VEHICLE = _named(
    Parameter("mass", KILOGRAM, "mass at the start, with fuel", positive=True),
    Parameter("fuel_mass", KILOGRAM, "fuel on board at the start", 0),
    Parameter("area", units.SQUARE_METRE, "reference area of CL and CD", positive=True),
    *_limits("alpha", (-10, 40), -90, 90),
    *_limits("equivalence_ratio", (0, 2), 0, 100),
    *_limits("deflection", (-32, 32), -90, 90),
    *_limits("altitude", (0, 86_000), 0, 1e6),
    Parameter("min_climb_rate", METRE_PER_SECOND, "lowest climb rate in cruise", 0, -1000, 0),
    Parameter("max_climb_rate", METRE_PER_SECOND, "highest climb rate in cruise", 10, 0, 1000),
    *_limits("mach", (0, 40), 0, 100),
    *_limits("wing_sweep", (0, 90), 0, 90),
    Parameter("max_sweep_rate", units.DEGREE_PER_SECOND, "fastest sweep, either way", 2.2, 0, 360),
)

TABLE_VEHICLE = _named(
    Parameter(
        "inlet_area", units.SQUARE_METRE, "inlet area at a capture ratio of 1", positive=True
    ),
    Parameter("fuel_air_ratio", ONE, "fuel per air at an equivalence ratio of 1", positive=True),
    Parameter("heating_coefficient", ONE, "k in heat flux = k sqrt(density) speed^3.15, in SI"),
)

VEHICLE_NUMBERS = VEHICLE | TABLE_VEHICLE

TOLERANCE = Parameter("tolerance", ONE, "relative error per step", low=1e-14, high=1e-2)

_SCALES = (
    Parameter("lift_scale", ONE, "factor on lift", 1, 0, 100),
    Parameter("drag_scale", ONE, "factor on drag", 1, 0, 100),
)
_JET_TURNING = Parameter("jet_turning", ONE, "jet angle gained per nozzle deflection", 1, 0, 2)
_MACH = Parameter("mach", ONE, "Mach number, held", 6, high=100, positive=True)
_HELD_SWEEP = Parameter("wing_sweep", DEGREE, "wing sweep, held", 0, 0, 90)
_DEFLECTION = _control("deflection", 0, -90, 90)
_START_ALTITUDE = Parameter("altitude", METRE, "altitude at the start", high=1e6, positive=True)
_START_SPEED = Parameter("speed", METRE_PER_SECOND, "speed at the start", high=2e4, positive=True)
_HEAT_LIMIT = Parameter(
    "heat_limit", units.MEGAWATT_PER_SQUARE_METRE, "highest heat flux", 5, 0, inf, positive=True
)
_PATH_ANGLE = Parameter("path_angle", DEGREE, "path angle at the start", 0, -89, 89)
_DURATION = Parameter(
    "duration", units.SECOND, "stop early at this time", inf, high=inf, positive=True
)

_MAX_STEPS = Parameter(
    "max_steps", ONE, "most integrator steps, knots aside", 4096, 1, 1e6, whole=True
)

CRUISE = _named(
    _control("altitude", 26_000, 0, 1e6),
    _DEFLECTION,
    _MACH,
    _JET_TURNING,
    _HELD_SWEEP,
    *_SCALES,
    replace(_MAX_STEPS, default=1024),
)

UNSTEADY_CRUISE = _named(
    replace(_START_ALTITUDE, default=26_000),
    replace(_MACH, description="Mach number at the start"),
    _PATH_ANGLE,
    _control("alpha", 7, -90, 90),
    _control("equivalence_ratio", 0.85, 0, 100),
    _DEFLECTION,
    _JET_TURNING,
    _HELD_SWEEP,
    _DURATION,
    *_SCALES,
    _MAX_STEPS,
)

GLIDE = _named(
    replace(_START_ALTITUDE, default=80_000),
    replace(_START_SPEED, default=7492.909),
    _PATH_ANGLE,
    _control("alpha", 10, -90, 90),
    _control("wing_sweep", 63, 0, 90),
    _control("throttle", 0, 0, 1),
    Parameter("bank", DEGREE, "bank angle, held", 36, -180, 180),
    _HEAT_LIMIT,
    Parameter("terminal_mach", ONE, "ends at the speed of this Mach...", 7, 0, 100, positive=True),
    Parameter("terminal_altitude", METRE, "...at this altitude", 45_000, 0, 1e6),
    Parameter("sweep_lag", units.SECOND, "lag of the wings under feedback", 2, positive=True),
    _DURATION,
    *_SCALES,
    _MAX_STEPS,
)

SHUTTLE = _named(
    replace(_START_ALTITUDE, default=79_248),
    replace(_START_SPEED, default=7802.88),
    replace(_PATH_ANGLE, default=-1),
    _control("alpha", 30, -90, 90),
    _control("bank", -45, -180, 180),
    *_limits("bank", (-89, 1), -180, 180),
    replace(_HEAT_LIMIT, default=0.794956868),
    Parameter("terminal_speed", METRE_PER_SECOND, "ends at this speed", 762, 1, 2e4),
    Parameter("terminal_altitude", METRE, "an optimum's last altitude", 24_384, 0, 1e6),
    Parameter("terminal_path_angle", DEGREE, "an optimum's last path angle", -5, -89, 89),
    _DURATION,
    *_SCALES,
    _MAX_STEPS,
)

ROTATING_EARTH = _named(
    Parameter("latitude", DEGREE, "geodetic latitude at the start", 0, -90, 90),
    Parameter("longitude", DEGREE, "longitude at the start", 0, -360, 360),
    Parameter("heading", DEGREE, "heading at the start, clockwise from north", 0, -360, 360),
    Parameter("earth_radius", METRE, "the Earth's radius at the equator", 6_378_137, 6e6, 7e6),
    Parameter("flattening", ONE, "the Earth's flattening", 1 / 298.257223563, 0, 0.01),
    Parameter("j2", ONE, "the bulge in the Earth's gravitation", 1.08262982e-3, 0, 0.01),
    Parameter("rotation_scale", ONE, "factor on the Earth's rate of rotation", 1, -10, 10),
)

ROTATING_CRUISE = CRUISE | ROTATING_EARTH

ROTATING_FLIGHT = (
    _named(
        replace(_START_ALTITUDE, default=80_000, positive=False),
        replace(_START_SPEED, default=7492.909, positive=False),
        replace(_PATH_ANGLE, low=-90, high=90),
        _control("alpha", 10, -90, 90),
        _control("bank", 0, -180, 180),
        _control("throttle", 0, 0, 100),
        _DEFLECTION,
        _control("wing_sweep", 63, 0, 90),
        _JET_TURNING,
        _HEAT_LIMIT,
        Parameter(
            "terminal_speed", METRE_PER_SECOND, "ends at this speed; 0 for none", 2280, 0, 2e4
        ),
        _DURATION,
        *_SCALES,
        _MAX_STEPS,
    )
    | ROTATING_EARTH
)

_KINDS = {
    "cruise": (CRUISE, "waverider", "range"),
    "unsteady-cruise": (UNSTEADY_CRUISE, "waverider", "range"),
    "glide": (GLIDE, "morphing-glider", "distance"),
    "shuttle": (SHUTTLE, "orbiter", "latitude"),
    "rotating-cruise": (ROTATING_CRUISE, "waverider", "range"),
    "rotating-flight": (ROTATING_FLIGHT, "morphing-glider", "range"),
}
SCENARIOS = {kind: parameters for kind, (parameters, _, _) in _KINDS.items()}
DEFAULT_VEHICLES = {kind: vehicle for kind, (_, vehicle, _) in _KINDS.items()}
OBJECTIVES = {kind: objective for kind, (_, _, objective) in _KINDS.items()}
BUILT_IN_VEHICLES = ("waverider", "morphing-glider", "orbiter")


def _setting(name: str, meaning: str, default: float, low: float, high: float) -> Parameter:
    return Parameter(name, ONE, meaning, default, low, high)


def _count(name: str, meaning: str, default: int, high: float) -> Parameter:
    return Parameter(name, ONE, meaning, default, 1, high, whole=True)


LEARNER = _named(
    _setting("width", "of each layer, relative to the paper's", 0.125, 0.01, 8),
    _count("episodes", "most episodes with noise", 10_000, 1e7),
    _count("environments", "episodes in a round", 16, 1e5),
    _count("replay", "transitions kept", 20_000, 1e7),
    _count("batch", "transitions in an update", 64, 1e5),
    _setting("updates_per_step", "updates for each new transition", 0.1, 0, 100),
    _setting("actor_rate", "the actor's first learning rate", 3e-4, 0, 1),
    _setting("critic_rate", "the critic's first learning rate", 3e-3, 0, 1),
    _setting("last_rate", "the last learning rates, relative to the first", 0.02, 0, 1),
    _setting("discount", "of the next step's value", 1, 0, 1),
    _setting("soft_update", "how far a target network moves in an update", 0.05, 0, 1),
    _setting("l2", "the weights' L2 coefficient", 0, 0, 1),
    _setting("first_noise", "relative to the environment's", 1.5, 0, 1e3),
    _setting("last_noise", "relative to the environment's", 0.5, 0, 1e3),
    _setting("noise_memory", "the noise's correlation from one step to the next", 0.85, 0, 1),
    _setting("least_noise", "the least deviation, before those two factors", 0.15, 0, 1),
    _setting("outlier", "the error beyond which the critic's loss is linear", 0.03, 0, inf),
    _setting("saturation", "the cost of driving the actor's tanh beyond 2", 0.01, 0, 1e3),
    _setting("settled", "stop when the mean reward changes by less", 0, 0, inf),
    _setting("target", "stop at this noise-free score", inf, -inf, inf),
)
CRUISE_LEARNER = _named(
    _count("decisions", "in each segment", 1, 200),
    _setting("deflection_penalty", "reward lost per radian that the nozzle moves", 0.05, 0, 1e6),
    _setting("altitude_penalty", "reward lost per metre that the altitude moves", 1e-6, 0, 1e6),
)
TRIAL_FLIGHTS, MAX_TRIAL_FLIGHTS = 200, 100_000
IMPROVEMENTS, MAX_IMPROVEMENTS = 1500, 1_000_000
MAX_SEED = 2**53
NETWORKS = ("residual", "plain")

FAMILIES = ("gauss", "radau", "lobatto")
MODES = ("fixed", "varying", "hybrid")
METHODS = {
    "gradient": "Gradient",
    "pso": "PSO",
    "cmaes": "CMAES",
    "collocation": "Collocation",
    "ddpg": "DDPG",
}
"""Each method's name, and that of its public class."""
METHODS_FOR = {
    "cruise": tuple(METHODS),
    "glide": ("collocation",),
    "shuttle": ("collocation",),
    "rotating-cruise": ("gradient", "pso", "cmaes"),
}
"""The methods that each kind of scenario takes, with its default first."""
TRIMMED = ("cruise", "rotating-cruise")

MAX_CASES, MAX_HISTORY_POINTS = 50_000_000, 25_000_000
SAMPLES, ROBUST_SAMPLES, MAX_ROBUST_SAMPLES = 1024, 64, 16_384
TAIL = Parameter("tail", ONE, "the worst share of a dispersion", 1, high=1, positive=True)
SAMPLINGS = ("sobol", "random")
WINGS = _named(
    *(
        Parameter(x.name, x.unit, x.description, positive=True)
        for x in map(units.QUANTITIES.__getitem__, ("wing_mass", "wing_arm", "response"))
    )
)


def refuse_unsuited(method: str, kind: str) -> None:
    if method not in METHODS_FOR[kind]:
        raise InputError(f"Use {' or '.join(METHODS_FOR[kind])} for a {kind}, not {method}.")
