"""Follows the links of a shader tree, through reroutes, muted nodes and groups, to what feeds them."""

from typing import NamedTuple, Self

import bpy
import numpy as np

from ...engine import Array, Warn

LUMINANCE = np.array([0.2126, 0.7152, 0.0722])


class Place(NamedTuple):
    """A node, and the group nodes that lead to it from the outermost tree."""

    node: bpy.types.Node
    groups: tuple[bpy.types.Node, ...] = ()


def _socket(sockets: bpy.types.bpy_prop_collection, identifier: str) -> bpy.types.NodeSocket | None:
    """Names change between versions, and a disabled socket cannot be found by name at all."""
    return next((socket for socket in sockets if socket.identifier == identifier), None)


def _follow(
    socket: bpy.types.NodeSocket, groups: tuple[bpy.types.Node, ...]
) -> tuple[bpy.types.NodeSocket, Place]:
    """The output that feeds an input; or the unlinked input where the trail ends."""
    while link := next((link for link in socket.links if link.is_valid and not link.is_muted), None):
        node, output = link.from_node, link.from_socket
        if node.mute:
            onward = next(
                (inner.from_socket for inner in node.internal_links if inner.to_socket == output), None
            )
            onward = onward if onward and onward.is_linked else None
        elif node.type == "REROUTE":
            onward = node.inputs[0] if node.inputs[0].is_linked else None
        elif node.type == "GROUP_INPUT" and groups:
            onward, groups = _socket(groups[-1].inputs, output.identifier), groups[:-1]
        elif node.type == "GROUP" and node.node_tree:
            ends = (
                end for end in node.node_tree.nodes if end.type == "GROUP_OUTPUT" and end.is_active_output
            )
            end = next(ends, None)
            onward, groups = end and _socket(end.inputs, output.identifier), (*groups, node)
        else:
            return output, Place(node, groups)
        if onward is None:
            break
        socket = onward
    return socket, Place(socket.node, groups)


class Tree:
    """One owner's nodes. It gathers what had to be approximated into a single warning."""

    def __init__(self, output: bpy.types.Node | None, owner: str, warn: Warn) -> None:
        self.output, self._owner, self._warn = output and Place(output), owner, warn
        self._faults: dict[str, None] = {}

    @classmethod
    def of(cls, data: bpy.types.ID, owner: str, warn: Warn) -> Self | None:
        """None if the material, world or lamp does not use nodes."""
        if data.node_tree and (bpy.app.version >= (5, 0) or data.use_nodes):
            return cls(data.node_tree.get_output_node("CYCLES"), owner, warn)
        return None

    def source(self, place: Place, identifier: str) -> Place | None:
        """The node that is linked to an input."""
        given = _socket(place.node.inputs, identifier)
        if given is None:
            return None
        socket, source = _follow(given, place.groups)
        return source if socket.is_output else None

    def colour(self, place: Place, identifier: str, default: float = 0.0) -> Array:
        """An input's constant value. `default` stands for an input that this Blender lacks."""
        given = _socket(place.node.inputs, identifier)
        if given is None:
            return np.full(3, default)
        socket, source = _follow(given, place.groups)
        if socket.is_output and source.node.type not in ("RGB", "VALUE"):
            self.ignore(source.node)
            socket = given
        return np.resize(np.array(getattr(socket, "default_value", default), "f8"), 3)

    def value(self, place: Place, identifier: str, default: float = 0.0) -> float:
        colour = self.colour(place, identifier, default)
        return float(colour @ LUMINANCE if np.ptp(colour) else colour[0])

    def share(self, place: Place, identifier: str) -> float:
        return min(max(0.0, self.value(place, identifier)), 1.0)

    def ignore(self, node: bpy.types.Node, feature: str = "") -> None:
        self._faults[f'{feature} of "{node.name}"' if feature else f'node "{node.name}"'] = None

    def report(self) -> None:
        if self._faults:
            self._warn(f"{self._owner} was rendered without what is unsupported: {', '.join(self._faults)}")
