"""The settings of a solve."""

import operator
from collections.abc import Sequence
from math import inf
from typing import Any, ClassVar, Self

import equinox as eqx
import numpy as np

from hyperjax.collocation.mesh import MAX_INTERVALS, Grid, Mesh, Rule, rule
from hyperjax.errors import InputError, unknown, whole_number
from hyperjax.model import Number, array_module, checked
from hyperjax.parameters import FAMILIES, Parameter
from hyperjax.units import ONE

MESH_TOLERANCE = 1e-6
_TOLERANCE = Parameter("tolerance", ONE, "error in the conditions of optimality", None, 1e-12, 1e-2)
_MESH_TOLERANCE = Parameter("mesh_tolerance", ONE, "relative error per interval", None, 1e-12, inf)


class Collocation(eqx.Module):
    """Collocation at `points` of a family, solved by an interior-point method.

    `mesh` is a `Mesh`, a text such as "20x4", or one of these for each phase. A given mesh is kept
    unless `refine` is set. Refinement stops when each interval's relative error is under
    `mesh_tolerance`, and fails if that takes more than `max_intervals` in a phase, or `max_passes`.
    `iterations` caps each pass.
    """

    name: ClassVar[str] = "collocation"

    meshes: tuple[Mesh, ...]
    tolerance: Number
    given_mesh_tolerance: Number | None
    iterations: Number
    max_passes: Number
    points: str = eqx.field(static=True)
    refine: bool = eqx.field(static=True)
    max_intervals: int = eqx.field(static=True)

    def __init__(
        self,
        mesh: Mesh | str | Sequence[Mesh | str] | None = None,
        *,
        refine: bool | None = None,
        points: str = "gauss",
        tolerance: Number = 1e-8,
        mesh_tolerance: Number | None = None,
        iterations: int = 500,
        max_intervals: int = 500,
        max_passes: int = 30,
    ) -> None:
        given = [] if mesh is None else mesh if isinstance(mesh, tuple | list) else [mesh]
        self.meshes = tuple(map(_as_mesh, given))
        self.refine = not given if refine is None else bool(refine)
        if points not in FAMILIES:
            raise unknown("family of points", points, FAMILIES)
        self.points = points
        self.tolerance = checked(_TOLERANCE, tolerance)
        if mesh_tolerance is not None:
            mesh_tolerance = checked(_MESH_TOLERANCE, mesh_tolerance)
        self.given_mesh_tolerance = mesh_tolerance
        self.iterations = np.asarray(whole_number("iterations", iterations, 1, 1e6))
        self.max_passes = np.asarray(whole_number("max_passes", max_passes, 1, 1000))
        self.max_intervals = whole_number("max_intervals", max_intervals, 1, MAX_INTERVALS)
        if any(mesh.nodes != self.nodes for mesh in self.meshes):
            raise InputError("Every phase's mesh needs the same number of nodes in an interval.")
        if points == "lobatto" and self.nodes < 2:
            raise InputError("Lobatto collocation needs at least 2 nodes in an interval.")

    @property
    def mesh_tolerance(self) -> Number:
        return MESH_TOLERANCE if self.given_mesh_tolerance is None else self.given_mesh_tolerance

    def or_mesh_tolerance(self, default: float) -> Self:
        """The same method, with this mesh tolerance unless it was given one."""
        if self.given_mesh_tolerance is not None:
            return self
        where = operator.attrgetter("given_mesh_tolerance")
        return eqx.tree_at(where, self, np.float64(default), is_leaf=lambda x: x is None)

    def with_first_mesh(self) -> Self:
        """The same method with a mesh given, which it begins on even from a warm start."""
        default = (Mesh(min(Mesh().intervals, self.max_intervals)),)
        return self if self.meshes else eqx.tree_at(operator.attrgetter("meshes"), self, default)

    @property
    def nodes(self) -> int:
        return self.meshes[0].nodes if self.meshes else Mesh().nodes

    @property
    def rule(self) -> Rule:
        return rule(self.points, self.nodes)

    def grids(self, phases: int) -> tuple[Grid, ...]:
        """The first mesh of each phase, with room for refinement."""
        meshes = self.with_first_mesh().meshes
        if len(meshes) not in (1, phases):
            raise InputError(f"There are {len(meshes)} meshes for {phases} phase(s).")

        def grid(mesh: Mesh) -> Grid:
            room = max(self.max_intervals - mesh.intervals, 0) if self.refine else 0
            edges = array_module(mesh).append(mesh.edges, np.ones(room))
            return Grid(edges, np.asarray(mesh.intervals))

        return tuple(map(grid, meshes)) * (phases // len(meshes))


def _as_mesh(mesh: Any) -> Mesh:
    if not isinstance(mesh, Mesh | str):
        raise InputError(f"A mesh is a hyperjax.Mesh or a text such as '20x4', not {mesh!r}.")
    return Mesh.parse(mesh) if isinstance(mesh, str) else mesh
