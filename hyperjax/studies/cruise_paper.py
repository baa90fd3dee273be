"""The figures of the cruise paper."""

from typing import Any

from hyperjax.studies.comparison import EVERY_SETTING, Claim, Paper

AS_PRINTED, AS_INFERRED = 1.0, 0.085
"""The share of the deflection by which the jet turns."""

CASES = {
    (1, 1): 146.14,
    (0.8, 0.8): 298.46,
    (1.2, 1.2): 117.19,
    (0.8, 1.2): 113.58,
    (1.2, 0.8): 296.41,
    (0.8, 1): 186.39,
    (1, 0.8): 355.61,
}
"""Its gain in km, by the factors on drag and on lift."""


def setting_of(jet_turning: float) -> str:
    return f"jet turning {jet_turning:g}"


def case_of(drag: float, lift: float) -> str:
    return f"drag × {drag:g}, lift × {lift:g}"


_VEHICLE = {EVERY_SETTING: "The vehicle's constants were fitted to it."}
_TRIM = {EVERY_SETTING: "It follows from the fitted alpha and equivalence ratio."}
_MOSTLY = {
    setting_of(AS_INFERRED): "Nearly all of it is the fitted fixed range. The gain is the test."
}
_NOZZLE = {setting_of(AS_INFERRED): "A jet turning of 0.085 was inferred from it."}
_HEIGHT = {setting_of(AS_INFERRED): "The best unvectored altitude was fitted to 24.7 km."}

_STAND_IN = "Its lift, drag and engine data are unpublished, and ours are stand-ins."
_JET = "Its results follow from a jet turning of 0.085, though its equations turn the jet fully."
_UNCLEAR = "Its words also allow this to be the best with a deflection; and our data are stand-ins."
_EITHER = "A fully turned jet gains far more; with a weak one, our stand-in vehicle decides it."
_ANGLE = "A fully turned jet is best near 22°, and a weak one on its bound throughout."
_THRUST = "Its thrust is below its own drag of 15.5 kN. We follow the drag, as its range does."
_TIMING = "Another simulator, on other hardware."
_NARROW = "Ours are narrower, except with --full. It gives no widths for its plain network."
_LEARNING = "Its reward weights are unpublished, and it decides once a second."


def _range(what: str, paper: float, why: str, fitted: dict[str, str] | None = None) -> Claim:
    return Claim(f"{what} (km)", paper, why, 0.01, fitted or {})


def _ends(
    key: str, what: str, ends: tuple[float, float], why: str, **more: Any
) -> dict[str, Claim]:
    return {
        f"{key}_{end}": Claim(f"{what}, {end}", paper, why, **more)
        for end, paper in zip(("first", "last"), ends, strict=True)
    }


CLAIMS = {
    "longest_unvectored": _range("longest unvectored range", 2875.2, _UNCLEAR),
    "shortest_unvectored": _range("shortest unvectored range", 2000.3, _STAND_IN),
    "generations": Claim("generations to converge", 25, "It does not define convergence.", 0.25),
    "unvectored_range": _range("unvectored: range", 2784.90, _STAND_IN, _VEHICLE),
    **_ends("unvectored_alpha", "unvectored: alpha (deg)", (7, 3), _STAND_IN, fitted=_VEHICLE),
    **_ends(
        "unvectored_equivalence_ratio",
        "unvectored: equivalence ratio",
        (0.85, 0.45),
        _STAND_IN,
        fitted=_VEHICLE,
    ),
    "unvectored_drag_first": Claim(
        "unvectored: drag (N), first", 15_500, _STAND_IN, 0.03, _VEHICLE
    ),
    "unvectored_isp_first": Claim("unvectored: Isp (N s/kg)", 11_500, _STAND_IN, 0.01, _VEHICLE),
    "unvectored_thrust_first": Claim("highest thrust, unvectored (N)", 10_050, _THRUST),
    "unvectored_thrust_last": Claim("lowest thrust, unvectored (N)", 7_700, _THRUST, fitted=_TRIM),
    "fixed_range": _range("fixed: range", 2879.94, _JET, _NOZZLE),
    "fixed_gain": Claim("fixed: gain over unvectored (km)", 95.04, _JET, fitted=_NOZZLE),
    "fixed_altitude_first": Claim("fixed: altitude (m)", 24_610, _JET, 0.03, _HEIGHT),
    "fixed_deflection_first": Claim("fixed: deflection (deg)", 32, _ANGLE, fitted=_NOZZLE),
    **_ends("fixed_alpha", "fixed: alpha (deg)", (5, 1.5), _STAND_IN),
    **_ends("fixed_equivalence_ratio", "fixed: equivalence ratio", (0.7, 0.4), _STAND_IN),
    "fixed_drag_first": Claim("fixed: drag (N), first", 14_500, _JET, 0.03),
    "fixed_isp_first": Claim("fixed: Isp (N s/kg)", 11_300, _JET, 0.01),
    "varying_range": _range("varying: range", 2885.6, _JET, _MOSTLY),
    "varying_gain": Claim("varying: gain over fixed (km)", 5.7, _ANGLE),
    **_ends("varying_alpha", "varying: alpha (deg)", (4, 1.5), _STAND_IN),
    **_ends("varying_equivalence_ratio", "varying: equivalence ratio", (0.55, 0.4), _STAND_IN),
    "hybrid_range": _range("hybrid: range", 2931.04, _JET, _MOSTLY),
    "hybrid_gain": Claim("hybrid: gain over varying (km)", 45.36, _STAND_IN),
    **_ends("hybrid_altitude", "hybrid: altitude (m)", (23_000, 26_500), _JET, within=0.03),
    **_ends("hybrid_deflection", "hybrid: deflection (deg)", (25, 20), _ANGLE),
    "residual_weights": Claim("varying: residual network's weights", 1_050_000, _NARROW),
    "plain_weights": Claim("varying: plain network's weights", 100_000, _NARROW, 0.25),
    "residual_mean_reward": Claim("varying: residual network's reward", 10_000, _LEARNING, 0),
    "plain_mean_reward": Claim("varying: plain network's reward", 6_500, _LEARNING, 0),
    "residual_advantage": Claim(
        "varying: residual network's reward over the plain one's (%)",
        46,
        "Here the plain network also comes close to the bound, which leaves little to gain.",
        0.25,
    ),
    "varying_episodes": Claim("varying: episodes to converge", 2500, _LEARNING, 0.25),
    "hybrid_episodes": Claim("hybrid: episodes to converge", 7000, _LEARNING, 0.25),
    **{
        case_of(*factors): Claim(f"gain at {case_of(*factors)} (km)", gain, _EITHER)
        for factors, gain in CASES.items()
    },
    "fixed_time": Claim("fixed, by PSO: time (s)", 4 * 3600, _TIMING, 0),
    "varying_time": Claim("varying, by residual DDPG: time (s)", 12 * 3600, _TIMING, 0),
    "hybrid_time": Claim("hybrid, by residual DDPG: time (s)", 40 * 3600, _TIMING, 0),
}

PAPER = Paper(
    "cruise",
    "Cruise with thrust vectoring",
    "Research on Aerodynamic Force/Thrust Vector Combined Trajectory Optimization Method for "
    "Hypersonic Drones Based on Deep Reinforcement Learning",
    CLAIMS,
)
