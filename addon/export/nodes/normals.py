"""The nodes that bend normals."""

from ....engine.scene.expressions import (
    Expr,
    Like,
    Op,
    apply,
    choose,
    clamp,
    cross,
    dot,
    fma,
    length,
    maximum,
    mix,
    normalize,
    rewritten,
    with_lane,
)
from .inputs import IS_BACK, NORMAL, POSITION, RAY, attribute, normal_in_object
from .tree import Node, Translators, Tree

TANGENTS = {which: apply(Op.TANGENT, details=(which,)) for which in (1, 2)}
SIDE = fma(IS_BACK, -2, 1)
STEP = maximum(0.1 * RAY["w"], 2e-5 * length(POSITION))  # a tenth of a pixel, while the digits last


def _slope(name: str, which: int) -> Expr:
    return apply(Op.ATTRIBUTE, 0, details=(name, which))


def _stepped(height: Expr, which: int) -> Expr:
    """The height one step along a tangent."""

    def move(part: Expr) -> Expr | None:
        if part.op == Op.ATTRIBUTE and not part.details[1]:
            return fma(_slope(part.details[0], which), STEP, part)
        return fma(TANGENTS[which], STEP, part) if part is POSITION else None

    return rewritten(height, move)


def bumped(tree: Tree, normal: Expr, height: Expr, distance: Like) -> Expr:
    """Tilted by the height's gradient over the surface (Mikkelsen 2010)."""
    first, second = cross(TANGENTS[2], normal), cross(normal, TANGENTS[1])
    gradient = first * (_stepped(height, 1) - height) + second * (_stepped(height, 2) - height)
    gain = distance / (STEP * dot(TANGENTS[1], first))
    return normalize(normal - gradient * (gain * SIDE if tree.is_glass else gain))


def _bump(node: Node, _: str) -> Like:
    normal = node.linked("Normal") or NORMAL
    if node["Height"].is_constant:
        return normal
    tilted = bumped(
        node.tree, normal, node["Height"], -node["Distance"] if node.own.invert else node["Distance"]
    )
    return normalize(mix(normal, tilted, maximum(node["Strength"], 0)))


def _tangent(uv_map: str) -> Expr:
    """In the object's space, with its handedness. Without Blender's, it follows u across each triangle."""
    first, second = _slope(f"uv:{uv_map}", 1), _slope(f"uv:{uv_map}", 2)
    turn = first["x"] * second["y"] - second["x"] * first["y"]
    along_u = (TANGENTS[1] * second["y"] - TANGENTS[2] * first["y"]) * turn
    tangent = normalize(apply(Op.TO_OBJECT, along_u - NORMAL * dot(along_u, NORMAL)))
    return attribute(f"tangent:{uv_map}", with_lane(tangent, 3, choose(turn, SIDE, -SIDE)))


def _from_tangent_space(tilt: Expr, tangent: Expr) -> Expr:
    outwards = normal_in_object() * SIDE
    local = tangent * tilt["x"] + cross(outwards, tangent) * (tangent["w"] * tilt["y"]) + outwards * tilt["z"]
    return normalize(apply(Op.TO_WORLD, local, details=(1,))) * SIDE


def _normal_map(node: Node, _: str) -> Like:
    own, tilt, strength = node.own, fma(node["Color"], 2, -1), node["Strength"]
    if getattr(own, "convention", "") == "DIRECTX":
        tilt *= 1, -1, 1
    if own.space == "TANGENT":
        return _from_tangent_space(
            with_lane(tilt * strength, 2, mix(1, tilt["z"], clamp(strength))), _tangent(own.uv_map)
        )
    if own.space.startswith("BLENDER"):
        tilt *= 1, -1, -1
    if own.space.endswith("OBJECT"):
        tilt = apply(Op.TO_WORLD, tilt, details=(1,))
    return normalize(mix(NORMAL, normalize(tilt) * SIDE, maximum(strength, 0)))


def _displacement(node: Node, _: str) -> Like:
    normal = node.linked("Normal") or NORMAL
    if node.own.space == "OBJECT":
        normal = apply(Op.TO_WORLD, normalize(apply(Op.TO_OBJECT, normal, details=(1,))))
    return normal * ((node["Height"] - node["Midlevel"]) * node["Scale"])


TRANSLATORS: Translators = {"BUMP": _bump, "NORMAL_MAP": _normal_map, "DISPLACEMENT": _displacement}
