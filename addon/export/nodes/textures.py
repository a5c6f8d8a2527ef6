"""The procedural textures."""

import functools
from collections.abc import Callable, Sequence

import bpy
import numpy as np

from ....engine.kernel.textures.noise import MOST_OCTAVES
from ....engine.kernel.textures.voronoi import USES_PCG, WANTS_POSITION, Feature, Metric
from ....engine.scene.expressions import (
    Expr,
    Like,
    Op,
    apply,
    arctan2,
    choose,
    clamp,
    combine,
    cos,
    dot,
    expr,
    floor,
    fma,
    folded_whole,
    fraction,
    length,
    maximum,
    minimum,
    mix,
    sin,
    smoothstep,
    with_lane,
)
from ..shapes.attributes import hashed
from .inputs import generated
from .maths import mapped
from .tree import Node, Translators

Octaves = Sequence[tuple[Expr, Expr, Expr]]  # each one's frequency, its amplitude, and how much of it counts


def place_of(node: Node, default: Expr | None = None) -> Expr:
    """A texture's coordinates, through the mapping in its sidebar."""
    vector, own = node.linked("Vector") or default or generated(node), node.own.texture_mapping
    if (axes := (own.mapping_x, own.mapping_y, own.mapping_z)) != ("X", "Y", "Z"):
        node.revise()
        vector = combine(*(0 if axis == "NONE" else vector[axis.lower()] for axis in axes))
    kind, mapping = own.vector_type, (own.translation[:], own.rotation[:], own.scale[:])
    is_plain = kind != "NORMAL" and mapping == ((0, 0, 0), (0, 0, 0), (1, 1, 1))
    return vector if is_plain else mapped(kind, vector, *map(expr, mapping))


def _in_dimensions(node: Node, vector: Expr, dimensions: str) -> tuple[Expr, int]:
    count = int(dimensions[0])
    return node["W"] if count == 1 else with_lane(vector, 3, node["W"]) if count == 4 else vector, count


@folded_whole
def _octaves(detail: Expr, roughness: Expr, lacunarity: Expr) -> Octaves:
    octaves, frequency, amplitude = [], expr(1), expr(1)
    for octave in range(MOST_OCTAVES):
        if (share := clamp(detail + (1 - octave)) if octave else expr(1)).equals(0):
            break
        octaves.append((frequency, amplitude, share))
        frequency, amplitude = frequency * lacunarity, amplitude * roughness
    return octaves


def _perlin(point: Expr, dimensions: int) -> Expr:
    return apply(Op.PERLIN, point, details=(dimensions,))


def _musgrave(node: Node, point: Expr, dimensions: int, octaves: Octaves) -> Expr:
    """The fractals of Musgrave's terrains, in which each octave is scaled by those before."""
    kind, offset, gain = node.own.noise_type, node["Offset"], node["Gain"]
    result, weight = expr(kind == "MULTIFRACTAL"), expr(1)
    for octave, (frequency, amplitude, share) in enumerate(octaves):
        noise = _perlin(point * frequency, dimensions)
        if kind == "MULTIFRACTAL":
            result *= fma(noise, amplitude * share, 1)
        elif kind == "HETERO_TERRAIN":
            result += (noise + offset) * (amplitude * share) * (result if octave else 1)
        elif kind == "HYBRID_MULTIFRACTAL":
            signal = (noise + offset) * amplitude * choose(weight - 0.001, minimum(weight, 1), 0)
            result, weight = fma(signal, share, result), signal * gain
        else:
            signal = (offset - abs(noise)) ** 2 * weight
            result, weight = fma(signal, amplitude * floor(share), result), clamp(signal * gain)
    return result


@functools.cache
def _far_off(seed: int, dimensions: int) -> Expr:
    """A fixed shift that gives a second, unrelated noise. It is white noise of the seed and the lane."""
    key, *lanes = np.array([seed, *range(dimensions)], "f4").view("u4").tolist()
    shares = [(hashed(key, min(dimensions, 2), lane) >> 8) / 2**24 for lane in lanes]
    return fma((*shares, 0, 0, 0)[:4], 100, 100)


@folded_whole
def _fractal_shape(detail: Expr, roughness: Expr, lacunarity: Expr) -> Expr:
    return combine(detail, maximum(roughness, 0), lacunarity)


def _noise(node: Node, output: str) -> Like:
    point, count = _in_dimensions(node, place_of(node), node.own.noise_dimensions)
    point, drift, distortion = point * node["Scale"], expr(0), node["Distortion"]
    for lane in range(0 if distortion.equals(0) else count):
        drift = with_lane(drift, lane, _perlin(point + _far_off(lane, count), count))
    point = fma(drift, distortion, point)

    def fractal(at: Expr) -> Expr:
        detail, roughness, lacunarity = node["Detail"], node["Roughness"], node["Lacunarity"]
        if node.own.noise_type == "FBM":
            shape = _fractal_shape(detail, roughness, lacunarity)
            return apply(Op.FBM, at, shape, details=(count, int(node.own.normalize)))
        return _musgrave(node, at, count, _octaves(detail, maximum(roughness, 0), lacunarity))

    if output == "Color":
        return combine(fractal(point), *(fractal(point + _far_off(count + lane, count)) for lane in range(2)))
    return fractal(point)


def _white_noise(node: Node, output: str) -> Like:
    point, count = _in_dimensions(node, node["Vector"], node.own.noise_dimensions)
    colour = apply(Op.WHITE_NOISE, point, details=(count,))
    return colour if output == "Color" else colour["x"]


def _farthest(node: Node, count: int, reach: Expr) -> Expr:
    """The greatest distance to a cell's point."""
    metric = node.own.distance if count > 1 else "CHEBYCHEV"
    power = {"EUCLIDEAN": 0.5, "MANHATTAN": 1, "CHEBYCHEV": 0}.get(metric, 1 / node["Exponent"])
    return reach * expr(count) ** expr(power) * (2 if node.own.feature == "F2" else 1)


def _voronoi(node: Node, output: str) -> Like:
    own, randomness = node.own, clamp(node["Randomness"])
    point, count = _in_dimensions(node, place_of(node), own.voronoi_dimensions)
    feature, is_position = Feature[own.feature], output in ("Position", "W")
    metric = Metric[own.distance] if count > 1 and feature <= Feature.SMOOTH_F1 else Metric.EUCLIDEAN
    flags = count | WANTS_POSITION * is_position | USES_PCG * (count > 1 and bpy.app.version >= (5, 0))
    shape = combine(randomness, clamp(node["Smoothness"] / 2, 0, 0.5), node["Exponent"])
    reach = fma(randomness, 0.5, 0.5)
    result, widest = (expr(8), reach) if feature == Feature.DISTANCE_TO_EDGE else (expr(0), expr(0))
    for frequency, amplitude, share in _octaves(node["Detail"], clamp(node["Roughness"]), node["Lacunarity"]):
        octave = apply(
            Op.VORONOI, point * (node["Scale"] * frequency), shape, details=(flags, feature, metric)
        )
        if feature == Feature.N_SPHERE_RADIUS:
            return octave["x"]
        if feature == Feature.DISTANCE_TO_EDGE:
            result = mix(result, minimum(result, octave / frequency), amplitude * share)
            widest = mix(widest, reach / frequency, amplitude * share)
        elif is_position:
            result = mix(result, octave / frequency, amplitude * share)
        else:
            result, widest = fma(octave, amplitude * share, result), fma(amplitude, share, widest)
    if is_position:
        return (result if output == "Position" else result["x" if count == 1 else "w"]) / node["Scale"]
    if own.normalize:
        is_bounded = output == "Color" or feature == Feature.DISTANCE_TO_EDGE
        result /= widest if is_bounded else widest * _farthest(node, count, reach)
    return result if output == "Color" else result["w"]


def _wave(node: Node, _: str) -> Like:
    own, point = node.own, (place_of(node) * node["Scale"] + 1e-6) * 0.999999
    if own.wave_type == "BANDS":
        phase = (
            dot(point, 10) if own.bands_direction == "DIAGONAL" else 20 * point[own.bands_direction.lower()]
        )
    else:
        phase = 20 * length(point * tuple(axis != own.rings_direction for axis in "XYZ"))
    shape = combine(node["Detail"], node["Detail Roughness"], 2)
    noise = apply(Op.FBM, point * node["Detail Scale"], shape, details=(3, 1))
    if not node["Distortion"].equals(0):
        node.revise()
    phase += node["Phase Offset"] + node["Distortion"] * fma(noise, 2, -1)
    turns = phase / (2 * np.pi)
    return {
        "SIN": fma(sin(phase - np.pi / 2), 0.5, 0.5),
        "SAW": fraction(turns),
        "TRI": 2 * abs(turns - floor(turns + 0.5)),
    }[own.wave_profile]


GRADIENTS: dict[str, Callable[[Expr], Like]] = {
    "LINEAR": lambda point: point["x"],
    "QUADRATIC": lambda point: maximum(point["x"], 0) ** 2,
    "EASING": lambda point: smoothstep(point["x"]),
    "DIAGONAL": lambda point: dot(point, (0.5, 0.5, 0)),
    "SPHERICAL": lambda point: 1 - length(point),
    "QUADRATIC_SPHERE": lambda point: maximum(1 - length(point), 0) ** 2,
    "RADIAL": lambda point: arctan2(point["y"], point["x"]) / (2 * np.pi) + 0.5,
}


def _checker(node: Node, output: str) -> Like:
    is_odd = 2 * fraction(dot(floor((place_of(node) * node["Scale"] + 1e-6) * 0.999999), 0.5))
    return choose(is_odd, node["Color1"], node["Color2"]) if output == "Color" else is_odd


def _brick(node: Node, output: str) -> Like:
    own, point, height = node.own, place_of(node) * node["Scale"], node["Row Height"]
    row = floor(point["y"] / height)

    def every(period: int, value: Like, otherwise: Like) -> Expr:
        return choose(row - period * floor((row + 0.5) / period), otherwise, value)

    width = node["Brick Width"] * every(own.squash_frequency, own.squash, 1)
    along = point["x"] + width * every(own.offset_frequency, own.offset, 0)
    column = floor(along / width)
    x, y = along - column * width, point["y"] - row * height
    inset = 1 - minimum(minimum(x, width - x), minimum(y, height - y)) / node["Mortar Size"]
    mortar = choose(node["Mortar Smooth"], smoothstep(inset / node["Mortar Smooth"]), choose(inset, 1, 0))
    mortar = choose(node["Mortar Size"], mortar, 0)
    tint = clamp(apply(Op.BRICK_NOISE, with_lane(column, 1, row)) + node["Bias"])
    return (
        mix(mix(node["Color1"], node["Color2"], tint), node["Mortar"], mortar)
        if output == "Color"
        else mortar
    )


# Each step of the Magic texture replaces one lane by a wave of all three: the lane, its sign, and theirs.
MAGIC_STEPS = (
    (1, -1, cos, (1, -1, 1)),
    (0, 1, cos, (1, -1, -1)),
    (2, 1, sin, (-1, -1, -1)),
    (0, -1, cos, (-1, 1, -1)),
    (1, -1, sin, (-1, 1, 1)),
    (1, -1, cos, (-1, 1, 1)),
    (0, 1, cos, (1, 1, 1)),
    (2, 1, sin, (1, 1, -1)),
    (0, -1, cos, (-1, -1, 1)),
    (1, -1, sin, (1, -1, 1)),
)


def _magic(node: Node, output: str) -> Like:
    point, distortion, depth = (
        place_of(node) * node["Scale"] * 5,
        node["Distortion"],
        node.own.turbulence_depth,
    )
    waves = combine(sin(dot(point, 1)), cos(dot(point, (-1, 1, -1))), -cos(dot(point, (-1, -1, 1))))
    waves *= distortion if depth else 1
    for lane, sign, wave, signs in MAGIC_STEPS[:depth]:
        waves = with_lane(waves, lane, wave(dot(waves, signs)) * (sign * distortion))
    colour = 0.5 - choose(abs(distortion), waves / (2 * distortion), waves)
    return colour if output == "Color" else dot(colour, 1 / 3)


def _gabor(node: Node, output: str) -> Like:
    count, axis = int(node.own.gabor_type[0]), node["Orientation 3D"]
    angles = combine(arctan2(axis["y"], axis["x"]), arctan2(length(axis * (1, 1, 0)), axis["z"]), 0)
    shape = combine(maximum(node["Frequency"], 0.001), 1 - clamp(node["Anisotropy"]), 0)
    phasor = apply(
        Op.GABOR,
        place_of(node) * node["Scale"],
        shape,
        node["Orientation 2D"] if count == 2 else angles,
        details=(count,),
    )
    span = 6 if count == 2 else 6 * 2**-0.25  # six standard deviations
    if output == "Phase":
        return fma(arctan2(phasor["y"], phasor["x"]), 0.5 / np.pi, 0.5)
    return fma(phasor["y"], 0.5 / span, 0.5) if output == "Value" else length(phasor) / span


TRANSLATORS: Translators = {
    "TEX_MAGIC": _magic,
    "TEX_GABOR": _gabor,
    "TEX_NOISE": _noise,
    "TEX_WHITE_NOISE": _white_noise,
    "TEX_VORONOI": _voronoi,
    "TEX_WAVE": _wave,
    "TEX_GRADIENT": lambda node, _: clamp(GRADIENTS[node.own.gradient_type](place_of(node))),
    "TEX_CHECKER": _checker,
    "TEX_BRICK": _brick,
}
