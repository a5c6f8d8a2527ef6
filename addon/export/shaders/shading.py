"""Adds up a tree's surface shaders."""

from typing import Any

from ....engine import Clear, Lobe
from ....engine.scene.expressions import Expr, Op, dot, expr, in_order
from ..nodes.inputs import NORMAL
from ..nodes.normals import bumped, displaced_normal
from ..nodes.tree import Tree
from .glass_tricks import glasses_in, hiding_tests, merged_glass
from .surfaces import SURFACES, Surface, unknown_shader


class Shading:
    """All that a tree's surface adds up to."""

    def __init__(self, tree: Tree, is_thin: bool = False, ior: float | None = None) -> None:
        """`ior`, if given, replaces that of every glass."""
        self._tree, self._is_thin, self._ior = tree, is_thin, ior
        self.lobes: list[Lobe] = []
        self.ior: float | None = None
        self.emission, self.abbe, self.has_shadow_trick = expr(0), 0.0, False
        self._read()
        tree.is_glass = bool(glasses_in(self.lobes))
        if tree.is_glass and tree.has_sided_nodes:
            tree.read_as_glass(hiding_tests(self.lobes, tree.ray_tests))
            clear = self._count_clear()
            self._read()
            self.has_shadow_trick = self._count_clear() < clear
        if tree.is_glass:
            self.lobes, self.ior, self.abbe = merged_glass(self.lobes, self.abbe)
            tree.context.is_revised |= len({glass.ior for glass in glasses_in(self.lobes)}) > 1
        if any(step.op == Op.DEPTH for step in in_order([self.emission])):
            tree.faults["the depths of Light Path in an emission"] = None

    def _count_clear(self) -> int:
        return sum(isinstance(lobe, Clear) for lobe in self.lobes)

    def _displace(self, displacement: Any) -> Expr | None:
        """Returns the normal that it gives."""
        method = getattr(self._tree.data, "displacement_method", "BUMP")
        self.displacement = None if method == "BUMP" else displacement
        if displacement is None or method == "BUMP":
            return displacement and bumped(self._tree, NORMAL, dot(displacement, NORMAL), expr(1))
        self._tree.context.is_revised = True
        return displaced_normal(displacement) if method == "BOTH" else None

    def _read(self) -> None:
        output, self.lobes = self._tree.output, []
        closure = output and output.linked("Surface")
        surface = Surface(self._is_thin, self._ior, self._displace(output and output.linked("Displacement")))
        for node, weight in (closure or {}).items():
            if isinstance(node, Expr):
                surface.emission += weight * node
            else:
                self.lobes += SURFACES.get(node.own.type, unknown_shader)(surface, node, weight)
        self.has_surface, self.emission, self.abbe = closure is not None, surface.emission, surface.abbe
