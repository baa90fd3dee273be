"""The figures of the glide paper."""

from hyperjax.studies.comparison import Claim, Paper

OURS = "ours"
OFF_NOMINAL = ("lift -5%", "lift +5%", "drag -5%", "drag +5%")
COMMANDS = ("alpha", "wing_sweep", "throttle")

_DISTANCE = {OURS: "The bank and the skin friction were fitted to it."}
_MOSTLY = {OURS: "Most of it is the fitted nominal X and Y. The spreads are the test."}
_STAND_IN = "Its lift, drag and heating data are unpublished, and ours are stand-ins."
_UNITS = "It states no units, and splits its samples at random; we use radians and whole flights."
_NO_ROOM = (
    "The program is already close to the bound here, which leaves a network nothing to gain, and "
    "its errors of fit lose distance."
)
_DISPLACEMENTS = {
    "replayed": ("program", (18_533, 20_468, 20_529, 18_557), _STAND_IN),
    "published": ("network", (18_733, 21_708, 21_686, 18_914), _NO_ROOM),
}
_RMSE = {"published": (0.0085, 6.28e-4, 3.12e-6), "one_layer": (0.0262, 0.0031, 5.61e-6)}

CLAIMS = {
    "x": Claim("down-range X (km)", 18_000, _STAND_IN, 0.01, _DISTANCE),
    "y": Claim("cross-range Y (km)", 8_000, _STAND_IN, 0.01, _DISTANCE),
    "solved": Claim("disturbed flights solved", 44, "Some have no optimum on our vehicle.", 0.01),
    **{
        f"{network}_{command}": Claim(
            f"test RMSE of {command}, {network}".replace("_", " "), error, _UNITS, 0
        )
        for network, errors in _RMSE.items()
        for command, error in zip(COMMANDS, errors, strict=True)
    },
    **{
        f"depth_{command}": Claim(
            f"RMSE of {command}: one layer's over the published network's".replace("_", " "),
            shallow / deep,
            "Its one-layer network's width is unpublished; ours has as many weights as the other.",
            0.25,
        )
        for command, deep, shallow in zip(COMMANDS, *_RMSE.values(), strict=True)
    },
    **{
        f"{controller}_{case}": Claim(
            f"{name} at {case}: displacement (km)", paper, why, 0.02, _MOSTLY
        )
        for controller, (name, figures, why) in _DISPLACEMENTS.items()
        for case, paper in zip(OFF_NOMINAL, figures, strict=True)
    },
    **{
        f"{force}_spread": Claim(f"program: spread over {force} ±5% (km)", paper, _STAND_IN)
        for force, paper in {"lift": 20_468 - 18_533, "drag": 20_529 - 18_557}.items()
    },
    "network_gain": Claim("network over program at lift +5% (%)", 6, _NO_ROOM, 0.25),
    "decision": Claim("time for one decision (ms)", 4, "Other software, on other hardware.", 0),
    "replayed_heat": Claim(
        "program at lift -5%: peak heat flux (MW/m²)",
        3.4,
        _STAND_IN,
        0.05,
        {OURS: "The heating constant was fitted to a nominal peak near it."},
    ),
    "published_heat": Claim("network at lift -5%: peak heat flux (MW/m²)", 3.05, _STAND_IN, 0.05),
    "heat_saved": Claim(
        "peak heat flux that the network saves (%)",
        10.2,
        "Nothing in its training asks a network to fly cooler than the optima that it copies.",
        0.25,
    ),
}

PAPER = Paper(
    "glide",
    "Glide with variable sweep",
    "An Intelligent Autonomous Morphing Decision Approach for Hypersonic Boost-Glide Vehicles "
    "Based on DNNs",
    CLAIMS,
)
