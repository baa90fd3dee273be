"""Cruise under given controls, in a vertical plane: eq. 4 of the cruise paper."""

from typing import TYPE_CHECKING, Any, ClassVar

from jax import Array

from hyperjax.environment.atmosphere import atmosphere, layer_at
from hyperjax.flight.equations import Airframe, State, condition, rates, reported
from hyperjax.flight.limits import Extremes
from hyperjax.flight.schedule import Schedule, earliest, line_at
from hyperjax.flight.step import Node, Piece, Point
from hyperjax.model import Number, declared
from hyperjax.parameters import UNSTEADY_CRUISE, Parameters
from hyperjax.scenarios.cruise import BurnsAllFuel
from hyperjax.scenarios.free_flight import FreeFlight
from hyperjax.scenarios.scenario import layer_guards, vehicle_field
from hyperjax.vehicles.vehicle import Vehicle

if TYPE_CHECKING:
    from hyperjax.scenarios.record import Flight

_CONTROLS = ("alpha", "equivalence_ratio", "deflection")


class UnsteadyCruise(BurnsAllFuel, FreeFlight):
    """Fly a given alpha, equivalence ratio and deflection, each a number or a `Schedule`.

    Altitude and speed follow from the forces. The flight reports its excess over each limit.
    """

    kind: ClassVar[str] = "unsteady-cruise"
    parameters: ClassVar[Parameters] = UNSTEADY_CRUISE
    plotted: ClassVar = ("mach", "path_angle", "mass", *BurnsAllFuel.plotted)

    vehicle: Vehicle = vehicle_field("unsteady-cruise")
    altitude: Number = declared(UNSTEADY_CRUISE["altitude"])
    mach: Number = declared(UNSTEADY_CRUISE["mach"])
    path_angle: Number = declared(UNSTEADY_CRUISE["path_angle"])
    alpha: Number | Schedule = declared(UNSTEADY_CRUISE["alpha"])
    equivalence_ratio: Number | Schedule = declared(UNSTEADY_CRUISE["equivalence_ratio"])
    deflection: Number | Schedule = declared(UNSTEADY_CRUISE["deflection"])
    jet_turning: Number = declared(UNSTEADY_CRUISE["jet_turning"])
    wing_sweep: Number = declared(UNSTEADY_CRUISE["wing_sweep"])
    duration: Number = declared(UNSTEADY_CRUISE["duration"])
    lift_scale: Number = declared(UNSTEADY_CRUISE["lift_scale"])
    drag_scale: Number = declared(UNSTEADY_CRUISE["drag_scale"])
    max_steps: int = declared(UNSTEADY_CRUISE["max_steps"])

    @classmethod
    def replaying(cls, flight: "Flight", points: int = 101) -> "UnsteadyCruise":
        """Start as a trimmed cruise does, and fly its controls, sampled at `points` times."""
        history, cruise = flight.history(points), flight.scenario
        same = ("vehicle", "jet_turning", "wing_sweep", "lift_scale", "drag_scale")
        fields = {name: getattr(cruise, name) for name in same}
        fields |= {name: history[name][0] for name in ("altitude", "mach", "path_angle")}
        fields |= {name: Schedule(history["time"], history[name]) for name in _CONTROLS}
        return cls(**fields)

    def start(self) -> tuple[Node, Any]:
        speed = self.mach * atmosphere(self.altitude).sound_speed
        state, scale = self.first_state(speed, None)
        return Node(0.0, state, None), scale

    def held(self) -> dict[str, Number]:
        return self.unscheduled(*_CONTROLS, "wing_sweep")

    def piece(self, airframe: Airframe, tolerance: Array, node: Node) -> Piece:
        lines = [line_at(getattr(self, name), node.time) for name in _CONTROLS]
        layer = layer_at(node.state.altitude)

        def evaluate(time: Array, state: State, _: None) -> Point:
            alpha, equivalence_ratio, deflection = (line(time) for line in lines)
            state = state._replace(wing_sweep=self.wing_sweep)
            at = condition(state, layer.air(state.altitude), alpha, equivalence_ratio)
            forces = airframe.forces(at)
            change = rates(state, at, forces, alpha + self.jet_turning * deflection, 0.0, None)
            values = reported(at, forces) | {
                "range": state.x,
                "deflection": deflection,
                "climb_rate": change.altitude,
                "path_angle": state.path_angle,
            }
            return Point(change, values)

        def guards(time: Array, state: State) -> list[Array]:
            return [self.remaining(state), *layer_guards(layer, state.altitude)]

        return Piece(evaluate, earliest(self.end_time(), *(line.until for line in lines)), guards)

    def results(self, end: Node, extremes: Extremes) -> dict[str, Array]:
        return {"range": end.state.x, "final_altitude": end.state.altitude}
