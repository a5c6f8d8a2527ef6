"""Follows the links of a shader tree, through reroutes, muted nodes and groups, to what they carry."""

from collections.abc import Callable, Collection
from typing import Any, TypeAlias

import bpy

from ....engine import Warn
from ....engine.scene.expressions import Expr, Like, clamp, constant, dot, expr, fma, truncated
from ..colour_space import luminance
from ..context import Context

DEEPEST, MOST_NODES = 40, 20_000  # links followed by recursion; outputs translated in one tree
# The nodes for which the first release had only stand-ins, or other steps.
REVISED = {
    "AMBIENT_OCCLUSION",
    "BEVEL",
    "BSDF_HAIR",
    "BSDF_HAIR_PRINCIPLED",
    "BSDF_SHEEN",
    "BSDF_TOON",
    "HAIR_INFO",
    "LIGHT_FALLOFF",
    "NORMAL",
    "PARTICLE_INFO",
    "POINT_INFO",
    "SUBSURFACE_SCATTERING",
    "TANGENT",
    "TEX_GABOR",
    "TEX_IES",
    "TEX_MAGIC",
    "TEX_NOISE",
    "VECTOR_DISPLACEMENT",
    "VECT_TRANSFORM",
    "VOLUME_INFO",
    "WIREFRAME",
}
Groups: TypeAlias = tuple[bpy.types.Node, ...]  # that lead to a node from the outermost tree
Closure: TypeAlias = dict["Node | Expr", Expr]  # shader nodes, or colours that glow, with their weights
Translators: TypeAlias = dict[str, Callable[["Node", str], "Like | Closure"]]  # given an output's identifier


class _TooDeep(Exception):
    """Names the output to translate first."""


def _socket(sockets: bpy.types.bpy_prop_collection, identifier: str) -> bpy.types.NodeSocket | None:
    """Names change between versions, and a disabled socket cannot be found by name at all."""
    return next((socket for socket in sockets if socket.identifier == identifier), None)


def _converted(value: Any, source: str, target: str) -> Any:
    if value is None or source == target:
        return value
    if "SHADER" in (source, target):
        return {value: expr(1)} if target == "SHADER" else None
    if target in ("RGBA", "VECTOR"):
        return value
    if not value.is_number:
        value = dot(value, luminance() if source == "RGBA" else 1 / 3)
    return truncated(value) if target == "INT" else value


def _default(socket: bpy.types.NodeSocket) -> Expr | None:
    value = getattr(socket, "default_value", None)
    if isinstance(value, (float, int)):
        return constant(value)
    return None if value is None or isinstance(value, str) else constant(value[:3])


class Node:
    """Indexing gives an input's value. `own` has the node's settings."""

    def __init__(self, tree: "Tree", own: bpy.types.Node, groups: Groups = ()) -> None:
        self.tree, self.own, self.groups = tree, own, groups
        self._inputs = {socket.identifier: socket for socket in own.inputs[:]}

    def get(self, identifier: str, absent: Like = 0.0) -> Expr:
        """`absent` stands for an input that this Blender lacks."""
        if (socket := self._inputs.get(identifier)) is None:
            return expr(absent)
        return (
            (socket.is_linked and self.tree.arriving(socket, self.groups)) or _default(socket) or expr(absent)
        )

    __getitem__ = get

    def linked(self, identifier: str) -> Any:
        """What a link brings to an input, or None."""
        socket = self._inputs.get(identifier)
        return socket and self.tree.arriving(socket, self.groups)

    def approximate(self, feature: str = "") -> None:
        self.tree.faults[f'{feature} of "{self.own.name}"' if feature else f'node "{self.own.name}"'] = None

    def revise(self) -> None:
        """Note that the first release read this node otherwise."""
        self.tree.context.is_revised = True


def _combined(node: Node) -> Closure:
    share, whole = clamp(node["Fac"]), Closure()
    weights: tuple[Like, Like] = (1 - share, share) if node.own.type == "MIX_SHADER" else (1, 1)
    for name, weight in zip(("Shader", "Shader_001"), weights, strict=True):
        for part, own in ({} if expr(weight).equals(0) else node.linked(name) or {}).items():
            whole[part] = fma(own, weight, whole.get(part, 0.0))
    return whole


class Tree:
    """One owner's nodes. It gathers what had to be approximated into a single warning."""

    def __init__(
        self, data: bpy.types.ID, owner: str, translators: Translators, context: Context, warn: Warn
    ) -> None:
        self.owner, self.context, self.warn, self._translators = owner, context, warn, translators
        output = data.node_tree.get_output_node("CYCLES")
        self.data, self.output = data, output and Node(self, output)
        self.faults: dict[str, None] = {}
        self.is_glass = False
        self.has_sided_nodes = False  # whether any that was read would give glass something else
        self.ray_tests: dict[str, Expr] = {}  # the outputs of Light Path that have been read
        self.fixed_tests: Collection[str] = ()  # those that are to be as for a camera ray
        self._links: dict[bpy.types.NodeTree, dict[bpy.types.NodeSocket, bpy.types.NodeSocket]] = {}
        self._values: dict[tuple[bpy.types.NodeSocket, Groups], Any] = {}
        self._depth = 0

    @property
    def scene(self) -> bpy.types.Scene:
        return self.context.depsgraph.scene_eval

    def read_as_glass(self, fixed_tests: Collection[str]) -> None:
        """Glass must be the same from both sides, whatever its nodes say."""
        self.fixed_tests, self._values = fixed_tests, {}
        self.faults.clear()

    def arriving(self, socket: bpy.types.NodeSocket, groups: Groups) -> Any:
        if not socket.is_linked:
            return None
        tree = socket.id_data
        if (links := self._links.get(tree)) is None:  # a socket's own `links` searches the whole tree
            links = self._links[tree] = {
                link.to_socket: link.from_socket for link in tree.links if link.is_valid and not link.is_muted
            }
        if (source := links.get(socket)) is None:
            return None
        if (source, groups) not in self._values:
            if len(self._values) >= MOST_NODES:
                self.faults[f"the nodes past the first {MOST_NODES:,}"] = None
                return None
            (self._translate if self._depth else self._translate_chain)(source, groups)
        return _converted(self._values[source, groups], source.type, socket.type)

    def _translate(self, source: bpy.types.NodeSocket, groups: Groups) -> None:
        if self._depth == DEEPEST:
            raise _TooDeep(source, groups)
        self._depth += 1
        try:
            self._values[source, groups] = self._leaving(source, groups)
        finally:
            self._depth -= 1

    def _translate_chain(self, *start: Any) -> None:
        """Python's stack is short, so a long chain is translated in stretches, from its far end."""
        waiting = [start]
        while waiting:
            try:
                self._translate(*waiting[-1])
                waiting.pop()
            except _TooDeep as stop:
                self._values[stop.args] = None  # which ends a cycle of links
                waiting.append(stop.args)

    def _passed(self, socket: bpy.types.NodeSocket | None, groups: Groups) -> Any:
        """What crosses the boundary of a group."""
        value = socket and self.arriving(socket, groups)
        return _default(socket) if value is None and socket and not socket.hide_value else value

    def _leaving(self, output: bpy.types.NodeSocket, groups: Groups) -> Any:
        kind = (own := output.node).type
        if own.mute:
            inner = next((link.from_socket for link in own.internal_links if link.to_socket == output), None)
            return inner and _converted(self.arriving(inner, groups), inner.type, output.type)
        if kind == "REROUTE":
            return self.arriving(own.inputs[0], groups)
        if kind == "GROUP_INPUT" and groups:
            return self._passed(_socket(groups[-1].inputs, output.identifier), groups[:-1])
        if kind == "GROUP" and own.node_tree:
            end = next(
                (end for end in own.node_tree.nodes if end.type == "GROUP_OUTPUT" and end.is_active_output),
                None,
            )
            return end and self._passed(_socket(end.inputs, output.identifier), (*groups, own))
        node = Node(self, own, groups)
        if kind in REVISED:
            node.revise()
        if translate := self._translators.get(kind):
            value = translate(node, output.identifier)
            return value if isinstance(value, dict) else expr(value)
        if kind in ("MIX_SHADER", "ADD_SHADER"):
            return _combined(node)
        if output.type == "SHADER":
            return {node: expr(1)}
        node.approximate()
        return None

    def finish(self) -> None:
        """Give its warning, and let go of its nodes, which point back to it and would wait for a sweep."""
        self.output, self._values = None, {}
        if self.faults:
            self.warn(f"{self.owner} was rendered with stand-ins for: {', '.join(self.faults)}")
