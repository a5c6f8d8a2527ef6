"""Shading: turns a material's layers into the lobes of a BSDF, for one point and one direction."""

from ...device import (
    Float8,
    Table,
    Vec3,
    copysign,
    floor,
    fma,
    inlined,
    kernel,
    largest,
    maximum,
    minimum,
    stage,
    to_int,
    total,
)
from ..geometry.surface import Surface, flip_surface
from ..maths import clamp, dot, length, normalize
from ..media.stack import Interface
from ..scene import KernelScene
from ..spectrum import Wavelengths, grey_of, reflectance
from ..textures.interpreter import Registers
from .layers import layer_at, run_material
from .lobes import (
    Facing,
    add_clear,
    add_coat,
    add_glass,
    add_lobe,
    add_metal,
    add_pane,
    clear_share,
    coat_shares,
)
from .optics import reflect
from .rare import finish_rare
from .records import Bsdf, Layer, Lobe, LobeKind


@kernel
def _glossy_normal(normal: Vec3, shading: Vec3, to_eye: Vec3) -> Vec3:
    """The shading normal, bent just enough for the mirror direction to clear the face."""
    mirrored = reflect(to_eye, shading)
    shortfall = minimum(0.01, 0.9 * dot(to_eye, normal)) - dot(mirrored, normal)
    if shortfall <= 0.0 and dot(to_eye, shading) > 0.0:
        return shading
    halfway = to_eye + normalize(fma(normal, maximum(shortfall, 0.0), mirrored))
    return normalize(halfway) if dot(halfway, halfway) > 1e-8 else normal


@kernel
def _is_odd_square(position: Vec3, scale: float) -> bool:
    """The nudge keeps a floor or a wall that lies between two layers of squares in one of them."""
    return to_int(total(floor(fma(position, scale, 1e-3)))) & 1 == 1


@inlined
def _normal_of(layer: Layer, surface: Surface) -> Vec3:
    height = dot(layer.normal, surface.normal)
    return (
        surface.shading if abs(height) < 1e-6 else layer.normal * copysign(1.0 / length(layer.normal), height)
    )


@inlined
def _add_layer(scene: KernelScene, bsdf: Bsdf, at: Facing, share: float, most: float) -> float:
    """Add any layer but a diffuse one. Returns the share of light that reaches those it covers."""
    kind = at.layer.kind
    colour = reflectance(at.wavelengths, at.layer.colour)
    second = reflectance(at.wavelengths, at.layer.second)
    if kind == LobeKind.METAL:
        add_metal(scene, bsdf, at, colour, second, share)
    elif kind == LobeKind.COAT:
        return add_coat(scene, bsdf, at, minimum(colour * share, Float8(most)))
    elif kind == LobeKind.PANE:
        add_pane(scene, bsdf, at, colour * share, second * share)
    elif kind == LobeKind.CLEAR:
        add_clear(bsdf, colour * share)
    elif kind == LobeKind.HOLDOUT:
        bsdf.holdout += at.layer.colour.x * share
    elif kind >= LobeKind.SUBSURFACE:
        add_lobe(
            bsdf,
            kind,
            at.normal,
            colour * share,
            second,
            at.layer.alpha,
            at.layer.ior,
            grey_of(at.wavelengths, colour) * share,
        )
    else:
        add_glass(scene, bsdf, at, colour * share, second * share)
    return 1.0


@inlined
def _eta_of(layer: Layer, surface: Surface, interface: Interface) -> float:
    """Glass may have an index of its own, in the place of its medium's."""
    if layer.ior == 0.0:
        return interface.eta
    return interface.eta * layer.ior if surface.is_front else interface.eta / layer.ior


@kernel
def _bumpiness(surface: Surface, normal: Vec3) -> float:
    cos = dot(normal, surface.shading)
    return clamp(0.125 * (1.0 / (cos * cos) - 1.0), 0.0, 1.0)


@stage
def shade(
    scene: KernelScene,
    wavelengths: Wavelengths,
    surface: Surface,
    interface: Interface,
    to_eye: Vec3,
    bsdf: Bsdf,
) -> None:
    """Fill `bsdf`. It is left with no lobes if the surface is black."""
    bsdf.to_eye, bsdf.normal, bsdf.count, bsdf.is_rough, bsdf.holdout = to_eye, surface.normal, 0, False, 0.0
    material, bsdf.smooth = scene.materials[surface.part.material], surface.shading
    if interface.is_void:
        add_clear(bsdf, Float8(1.0))
        bsdf.lobes[0].probability = 1.0
        return
    registers, scratch = Registers(), Layer()
    most, limit = run_material(scene, surface, to_eye, registers)
    share, uncovered = limit, 0
    for index in range(material.layers):
        layer = layer_at(scene, material, index, registers, scratch)
        share, normal = share if index < uncovered else limit, _normal_of(layer, surface)
        first, is_bumped = bsdf.count, material.has_bump_correction and largest(abs(layer.normal)) > 0.0
        if layer.kind == LobeKind.DIFFUSE or layer.kind == LobeKind.TRANSLUCENT:
            is_odd = layer.checker > 0.0 and _is_odd_square(surface.position, layer.checker)
            colour = reflectance(wavelengths, layer.second if is_odd else layer.colour) * share
            normal = normal if layer.kind == LobeKind.DIFFUSE else -normal
            add_lobe(bsdf, LobeKind.DIFFUSE, normal, colour, colour, 1.0, 1.0, grey_of(wavelengths, colour))
            if is_bumped:
                bsdf.lobes[first].bumpiness = _bumpiness(surface, normal)
            continue
        if layer.kind < LobeKind.HAIR:
            normal = _glossy_normal(surface.normal, normal, to_eye)
        eta = _eta_of(layer, surface, interface)
        share *= _add_layer(
            scene,
            bsdf,
            Facing(layer, wavelengths, normal, dot(to_eye, normal), eta, surface.is_front),
            share,
            most,
        )
        for added in range(first, bsdf.count):
            bsdf.lobes[added].layer, bsdf.lobes[added].casts = index, layer.alpha <= layer.caster_alpha
        if first < bsdf.count and (layer.kind >= LobeKind.SUBSURFACE or layer.shape.x * layer.alpha > 0.0):
            finish_rare(bsdf, bsdf.lobes[first], layer, surface)
            if is_bumped and layer.kind >= LobeKind.ROUGH_DIFFUSE:
                bsdf.lobes[first].bumpiness = _bumpiness(surface, normal)
        uncovered = max(uncovered, index + 1 + layer.covers)
    _set_probabilities(bsdf.lobes, bsdf.count)


@stage
def transparency(
    scene: KernelScene, wavelengths: Wavelengths, surface: Surface, interface: Interface, to_eye: Vec3
) -> Float8:
    """The sum of the clear lobes that `shade` would give: all that a shadow ray needs of it."""
    if interface.is_void:
        return Float8(1.0)
    material, registers, scratch = scene.materials[surface.part.material], Registers(), Layer()
    _, limit = run_material(scene, surface, to_eye, registers)
    clear, share, uncovered = Float8(0.0), limit, 0
    for index in range(material.layers):
        share, kind = share if index < uncovered else limit, scene.layers[material.first_layer + index].kind
        if not LobeKind.GLASS <= kind <= LobeKind.REFRACTION:
            continue
        layer = layer_at(scene, material, index, registers, scratch)
        normal = _glossy_normal(surface.normal, _normal_of(layer, surface), to_eye)
        at = Facing(
            layer,
            wavelengths,
            normal,
            dot(to_eye, normal),
            _eta_of(layer, surface, interface),
            surface.is_front,
        )
        if kind != LobeKind.COAT:
            clear += reflectance(wavelengths, layer.colour) * share * clear_share(at)
        elif layer.ior != 1.0:
            share *= coat_shares(scene, at)[2]
        uncovered = max(uncovered, index + 1 + layer.covers)
    return clear


@kernel
def shade_towards(
    scene: KernelScene,
    wavelengths: Wavelengths,
    surface: Surface,
    interface: Interface,
    to_eye: Vec3,
    bsdf: Bsdf,
) -> None:
    """At a light path's vertex, the lobes that an eye path would find, coming from either side."""
    is_behind, eta = dot(to_eye, surface.normal) < 0.0, interface.eta
    if is_behind:
        flip_surface(surface)
        interface.eta = 1.0 / eta
    shade(scene, wavelengths, surface, interface, to_eye, bsdf)
    if is_behind:
        flip_surface(surface)
        interface.eta = eta


@inlined
def _set_probabilities(lobes: Table[Lobe], count: int) -> None:
    """Lobes are selected in proportion to their albedo."""
    if count == 1:
        lobes[0].probability = 1.0
        return
    whole = 0.0
    for index in range(count):
        whole += lobes[index].probability
    for index in range(count):
        lobes[index].probability /= whole
