"""`study_glide`: the glide paper, end to end."""

from hyperjax.analysis.wing_inertia import checked_wings
from hyperjax.errors import InputError
from hyperjax.model import refuse_tracing
from hyperjax.parameters import IMPROVEMENTS, TRIAL_FLIGHTS
from hyperjax.policies.chain import train_policies
from hyperjax.progress import Report, silent
from hyperjax.scenarios.glide import Glide
from hyperjax.studies import glide_flights, glide_policies
from hyperjax.studies.comparison import same_but_for
from hyperjax.studies.glide_paper import PAPER
from hyperjax.studies.study import Study

_ALL_FLIGHTS = 1000


def study_glide(
    glide: Glide | None = None,
    *,
    full: bool = False,
    flights: int | None = None,
    improvements: int = IMPROVEMENTS,
    wing_mass: float | None = None,
    wing_arm: float | None = None,
    seed: int = 0,
    report: Report = silent,
) -> Study:
    """Every result of the glide paper. The trial has 200 `flights`, or 1,000 if `full`.

    By default the wings have a tenth of the dry mass, and an arm of 0.3 times the area's root.
    """
    glide = Glide() if glide is None else glide
    if not isinstance(glide, Glide):
        raise InputError(f"study_glide takes a Glide, not {type(glide).__name__}.")
    refuse_tracing("study_glide", glide)
    vehicle = glide.vehicle
    wings = checked_wings(
        glide,
        wing_mass=0.1 * (vehicle.mass - vehicle.fuel_mass) if wing_mass is None else wing_mass,
        wing_arm=0.3 * vehicle.area**0.5 if wing_arm is None else wing_arm,
    )
    if flights is None:
        flights = _ALL_FLIGHTS if full else TRIAL_FLIGHTS
    trained = train_policies(
        glide, flights=flights, improvements=improvements, seed=seed, report=report
    )
    report("Recording the flights, and optimising with the sweep held")
    sections = [
        glide_flights.aerodynamics(trained.nominal),
        glide_flights.nominal(trained.nominal),
        glide_policies.library(trained),
        glide_policies.training(trained),
        glide_policies.controllers(trained),
        glide_policies.heat(trained),
        glide_flights.morphing(glide, trained.nominal),
        glide_flights.wings(trained.nominal, **wings),
    ]
    is_papers = same_but_for(glide, Glide(), ("alpha_deg", "throttle", "max_steps"))
    return Study(PAPER, glide, is_papers, int(seed), _shortened(flights, improvements), sections)


def _shortened(flights: int, improvements: int) -> list[str]:
    notes = ["No training was shortened."]
    if improvements < IMPROVEMENTS:
        notes = [
            f"Training was shortened: our recommended policy had {improvements:,} of its "
            f"{IMPROVEMENTS:,} steps. The paper's networks were trained in full."
        ]
    if flights < _ALL_FLIGHTS:
        notes.append(
            f"The trial has {flights:,} unseen flights, where --full has {_ALL_FLIGHTS:,}."
        )
    return notes
