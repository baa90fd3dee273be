"""`train_policies`: from the nominal optimum to a trial of every controller."""

from dataclasses import replace

import jax
import numpy as np

from hyperjax.errors import InputError, whole_number
from hyperjax.model import fetched, refuse_tracing
from hyperjax.parameters import (
    IMPROVEMENTS,
    MAX_IMPROVEMENTS,
    MAX_SEED,
    MAX_TRIAL_FLIGHTS,
    TRIAL_FLIGHTS,
)
from hyperjax.policies.cases import NAMED, TRAINING_WIDTH, Errors, dispersed
from hyperjax.policies.imitation import ONE_LAYER, PUBLISHED, RECOMMENDED, imitate
from hyperjax.policies.improvement import improve
from hyperjax.policies.library import from_entry, from_levels
from hyperjax.policies.outcome import Policies
from hyperjax.policies.policy import Origin
from hyperjax.policies.trial import Trial, fly_cases
from hyperjax.progress import Report, silent
from hyperjax.scenarios.document import describe
from hyperjax.scenarios.glide import Glide
from hyperjax.scenarios.optimum import optimize

_WIDER_FLIGHTS = 96


def train_policies(
    glide: Glide,
    *,
    flights: int = TRIAL_FLIGHTS,
    improvements: int = IMPROVEMENTS,
    seed: int = 0,
    report: Report = silent,
) -> Policies:
    """Train the published network, its one-layer comparison and the recommended policy.

    The last takes `improvements` gradient steps in closed loop, and is left out if there are none.
    All are then tried, with the nominal program, on `flights` random cases that none has seen.
    """
    if not isinstance(glide, Glide):
        raise InputError(f"Policies are trained for a Glide, not for {type(glide).__name__}.")
    refuse_tracing("train_policies", glide)
    if np.isfinite(glide.duration):
        raise InputError("A policy does not see the time, so its glide can have no set duration.")
    flights = whole_number("flights", flights, 1, MAX_TRIAL_FLIGHTS)
    improvements = whole_number("improvements", improvements, 0, MAX_IMPROVEMENTS)
    seed = whole_number("seed", seed, 0, MAX_SEED)
    origin = Origin(describe(glide), seed)
    for_library, for_improving, for_trial = np.random.default_rng(seed).spawn(3)

    nominal = fetched(optimize(glide, report=report))
    glide = glide.under(None)
    report("Solving from disturbed starts")
    named = jax.tree.map(lambda *x: np.array(x), *NAMED.values())
    named_optima = from_entry(glide, nominal.solution, named)
    undisturbed = jax.tree.map(lambda x: x[:1], named_optima)
    libraries = {"library": undisturbed | from_levels(glide, nominal.solution)}

    report("Fitting the published network and its one-layer comparison")
    designs = {"published": PUBLISHED, "one_layer": ONE_LAYER}
    fits = {name: imitate(glide, libraries["library"], x, seed) for name, x in designs.items()}
    policies = {name: fit.policy for name, fit in fits.items()}
    if improvements:
        report("Solving a wider library, and fitting the recommended policy")
        wider = from_entry(
            glide, nominal.solution, dispersed(for_library, _WIDER_FLIGHTS, TRAINING_WIDTH)
        )
        libraries["wider_library"] = wider = libraries["library"] | wider
        fits["recommended"] = fit = imitate(glide, wider, RECOMMENDED, seed)
        policies["recommended"] = improve(
            glide, fit.policy, nominal, improvements, for_improving, report
        )

    report(f"Re-optimising {flights} unseen flights")
    unseen = dispersed(for_trial, flights)
    optima = named_optima | from_entry(glide, nominal.solution, unseen)
    report("Flying them under each controller")
    errors = Errors._make(map(np.append, named, unseen))
    controllers = {"replayed": nominal.scenario}
    controllers |= {name: glide.under(policy) for name, policy in policies.items()}
    flown = {name: fly_cases(controller, errors) for name, controller in controllers.items()}
    trial = Trial(errors, optima.distance, optima.infeasible, flown)
    # Only now, since a policy's origin is part of what a program is compiled for.
    policies = {name: replace(policy, origin=origin) for name, policy in policies.items()}
    return Policies(nominal, libraries, fits, policies, trial, origin)
