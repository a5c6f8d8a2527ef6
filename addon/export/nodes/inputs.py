"""The nodes that tell of the point, its object and the ray. `attributes.py` reads what they name."""

import bpy
import numpy as np

from ....engine import Rays
from ....engine.scene.expressions import (
    Expr,
    Like,
    Op,
    apply,
    choose,
    clamp,
    cross,
    dot,
    expr,
    fma,
    length,
    maximum,
    normalize,
    sqrt,
    transformed,
    with_lane,
)
from .tree import Node, Translators

POSITION, NORMAL, TO_EYE, RAY = (apply(op) for op in (Op.POSITION, Op.NORMAL, Op.TO_EYE, Op.RAY))
IS_BACK = RAY["z"]
IN_OBJECT = apply(Op.TO_OBJECT, POSITION - apply(Op.LOCATION))
RAYS = {
    "Is Camera Ray": Rays.CAMERA,
    "Is Shadow Ray": Rays.SHADOW,
    "Is Diffuse Ray": Rays.DIFFUSE,
    "Is Glossy Ray": Rays.GLOSSY | Rays.TRANSMISSION,
    "Is Reflection Ray": Rays.DIFFUSE | Rays.GLOSSY,
    "Is Transmission Ray": Rays.TRANSMISSION,
    "Is Volume Scatter Ray": Rays.SCATTER,
}


def attribute(name: str, absent: Like = 0.0) -> Expr:
    return apply(Op.ATTRIBUTE, absent, details=(name, 0))


def trait(name: str) -> Expr:
    return apply(Op.TRAIT, details=(name,))


def generated(node: Node) -> Expr:
    return (
        attribute("generated:", fma(IN_OBJECT, 0.5, 0.5))
        if isinstance(node.tree.data, bpy.types.Material)
        else POSITION
    )


def normal_in_object() -> Expr:
    return normalize(apply(Op.TO_OBJECT, NORMAL, details=(1,)))


def _coordinates(node: Node, output: str) -> Like:
    is_world = isinstance(node.tree.data, bpy.types.World)
    if node.own.from_instancer:
        node.approximate("From Instancer")
    if output == "Object" and node.own.object:
        return transformed(np.array(node.own.object.matrix_world.inverted_safe()), POSITION)
    point = with_lane(POSITION, 3, not is_world)
    return {
        "Generated": generated(node),
        "Normal": normal_in_object(),
        "UV": attribute("uv:"),
        "Object": IN_OBJECT,
        "Camera": apply(Op.IN_CAMERA, point),
        "Window": apply(Op.IN_WINDOW, point),
        "Reflection": -TO_EYE if is_world else 2 * dot(NORMAL, TO_EYE) * NORMAL - TO_EYE,
    }[output]


def _geometry(node: Node, output: str) -> Like:
    if output in ("Pointiness", "Random Per Island"):
        node.approximate(output)
        return 0.5
    about_z = apply(Op.TO_WORLD, (generated(node) - 0.5)["yxz"] * (-1, 1, 0), details=(1,))
    return {
        "Position": POSITION,
        "Normal": NORMAL,
        "Tangent": cross(NORMAL, normalize(cross(about_z, NORMAL))),
        "True Normal": apply(Op.TRUE_NORMAL),
        "Incoming": TO_EYE,
        "Parametric": (1 - dot(apply(Op.BARYCENTRIC), (1, 1, 0))) * (1, 0, 0)
        + apply(Op.BARYCENTRIC)["x"] * (0, 1, 0),
        "Backfacing": IS_BACK,
    }[output]


def _object_info(node: Node, output: str) -> Like:
    return {
        "Location": apply(Op.LOCATION),
        "Color": trait("object:color"),
        "Alpha": trait("object:color")["w"],
        "Object Index": trait("object:pass_index")["x"],
        "Material Index": expr(getattr(node.tree.data, "pass_index", 0)),
        "Random": trait("random:")["x"],
    }[output]


def _channel(value: Expr, output: str) -> Like:
    return value["w"] if output == "Alpha" else dot(value, 1 / 3) if output == "Fac" else value


def _attribute(node: Node, output: str) -> Like:
    kind, name = node.own.attribute_type, node.own.attribute_name
    if kind in ("INSTANCER", "VIEW_LAYER"):
        node.approximate("the type")
    if kind == "GEOMETRY" and output == "Fac":
        return attribute(f"number:{name}")["x"]
    return _channel(
        attribute(f"named:{name}", (0, 0, 0, 1)) if kind == "GEOMETRY" else trait(f"object:{name}"), output
    )


def _camera_data(_: Node, output: str) -> Like:
    seen = apply(Op.IN_CAMERA, with_lane(POSITION, 3, 1))
    return {"View Vector": normalize(seen), "View Z Depth": seen["z"], "View Distance": length(seen)}[output]


def _light_path(node: Node, output: str) -> Like:
    """Glass is shown to every ray as to the camera, which undoes the tricks that stand in for caustics."""
    if output == "Ray Length":
        return RAY["y"]
    if node.tree.is_glass:
        return output == "Is Camera Ray"
    if output in RAYS:
        return apply(Op.IS_RAY, details=(int(RAYS[output]),))
    if output != "Ray Depth":
        node.approximate(output)
    return RAY["x"] if output in ("Ray Depth", "Diffuse Depth") else 0.0


def facing(node: Node) -> Expr:
    return abs(dot(node.linked("Normal") or NORMAL, TO_EYE))


def _fresnel(cos: Expr, ior: Expr) -> Expr:
    eta = choose(IS_BACK, 1 / ior, ior)
    far = sqrt(eta * eta - 1 + cos * cos)
    across, along = (cos - far) / (cos + far), (eta * eta * cos - far) / (eta * eta * cos + far)
    return (across * across + along * along) / 2


def _layer_weight(node: Node, output: str) -> Like:
    if output == "Fresnel":
        return _fresnel(facing(node), 1 / maximum(1 - node["Blend"], 1e-5))
    blend = clamp(node["Blend"], 0, 1 - 1e-5)
    return 1 - facing(node) ** choose(0.5 - blend, 2 * blend, 0.5 / (1 - blend))


TRANSLATORS: Translators = {
    "VALUE": lambda node, _: node.own.outputs[0].default_value,
    "RGB": lambda node, _: node.own.outputs[0].default_value[:3],
    "TEX_COORD": _coordinates,
    "UVMAP": lambda node, _: attribute(f"uv:{node.own.uv_map}"),
    "NEW_GEOMETRY": _geometry,
    "OBJECT_INFO": _object_info,
    "ATTRIBUTE": _attribute,
    "VERTEX_COLOR": lambda node, output: _channel(attribute(f"colour:{node.own.layer_name}"), output),
    "CAMERA": _camera_data,
    "LIGHT_PATH": _light_path,
    "FRESNEL": lambda node, _: _fresnel(facing(node), maximum(node["IOR"], 1e-5)),
    "LAYER_WEIGHT": _layer_weight,
}
