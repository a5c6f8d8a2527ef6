"""A material's layers at a point, one at a time, with what its program gives there."""

from ...device import (
    Float4,
    Vec3,
    aside,
    assign,
    fma,
    inlined,
    kernel,
    largest,
    lowest_bit,
    maximum,
    single,
)
from ..geometry.surface import Surface
from ..maths import NONE, narrowed
from ..scene import KernelScene
from ..textures.interpreter import Registers, output, run, whole_output
from .records import Layer, LobeKind, Material

# The fields of a layer that a program may write, in the order of its outputs.
VARYING = (
    "colour",
    "second",
    "normal",
    "tint",
    "tangent",
    "shape",
    "alpha",
    "partner_alpha",
    "ior",
    "film_thickness",
    "film_ior",
)
# The bounces over which a colour above one brightens the light. It is how many diffuse ones Cycles makes
# by default; over our 128, a colour of 1.5 would compound into a flash.
AMPLIFYING_BOUNCES = 4
LARGEST_ALBEDO = single(1e3)  # within those: a texture may reach any value, but this to the fourth is finite


@inlined
def _set_field(layer: Layer, field: int, value: Float4) -> None:
    """By its place in VARYING."""
    if field == 0:
        layer.colour = narrowed(value)
    elif field == 1:
        layer.second = narrowed(value)
    elif field == 2:
        layer.normal = narrowed(value)
    elif field == 3:
        layer.tint = narrowed(value)
    elif field == 4:
        layer.tangent = narrowed(value)
    elif field == 5:
        layer.shape = value
    elif field == 6:
        layer.alpha = value.x
    elif field == 7:
        layer.partner_alpha = value.x
    elif field == 8:
        layer.ior = value.x
    elif field == 9:
        layer.film_thickness = value.x
    else:
        layer.film_ior = value.x


@aside
def _vary(scene: KernelScene, program: int, registers: Registers, number: int, layer: Layer) -> None:
    fields = layer.varying
    while fields:
        _set_field(layer, lowest_bit(fields), whole_output(scene, program, registers, number))
        fields, number = fields & (fields - 1), number + 1


@inlined
def layer_at(
    scene: KernelScene, material: Material, index: int, registers: Registers, scratch: Layer
) -> Layer:
    """After `run_material`. A layer that varies is written to `scratch`."""
    layer = scene.layers[material.first_layer + index]
    if not layer.varying:
        return layer
    assign(scratch, layer)
    _vary(scene, material.program, registers, layer.first_output, scratch)
    return scratch


@kernel
def _albedo_limit(scene: KernelScene, material: Material, registers: Registers, most: float) -> float:
    """The factor that keeps a material's layers to an albedo of `most`. A coat is limited on its own."""
    albedo, program = Vec3(0.0), material.program
    for index in range(material.first_layer, material.first_layer + material.layers):
        layer = scene.layers[index]
        fields, number = layer.varying, layer.first_output
        colour = output(scene, program, registers, number) if fields & 1 else layer.colour
        if not (layer.kind == LobeKind.METAL or layer.kind >= LobeKind.SUBSURFACE):
            second = output(scene, program, registers, number + (fields & 1)) if fields & 2 else layer.second
            colour = maximum(colour, second)
        albedo = fma(colour, layer.albedo_share, albedo)
    return most / maximum(largest(albedo), most)


@inlined
def run_material(
    scene: KernelScene, surface: Surface, to_eye: Vec3, registers: Registers
) -> tuple[float, float]:
    """Run its program, if it has one. Returns the largest albedo allowed, and the factor that keeps to it."""
    material = scene.materials[surface.part.material]
    if material.program != NONE:
        run(scene, material.program, surface, to_eye, registers)
    most = LARGEST_ALBEDO if surface.bounces < AMPLIFYING_BOUNCES else 1.0
    return most, _albedo_limit(scene, material, registers, most) if material.may_amplify else 1.0
