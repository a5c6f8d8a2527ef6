"""Turns a material's layers into the lobes at one point, for one direction to the eye."""

from ..device import Float8, Table, Vec3, floor, fma, inlined, kernel, maximum, minimum, sqrt, to_int, total
from .bsdf import Bsdf, Lobe
from .layout import Layer, LobeKind, Stage, Wavelengths
from .maths import dot, mean, normalize
from .media import Interface
from .microfacet import albedos
from .optics import fresnel, reflect, schlick
from .spectrum import lift
from .surface import Surface, turn_over


@kernel
def _glossy_normal(normal: Vec3, shading: Vec3, to_eye: Vec3) -> Vec3:
    mirrored = reflect(to_eye, shading)
    shortfall = minimum(0.01, 0.9 * dot(to_eye, normal)) - dot(mirrored, normal)
    if shortfall <= 0.0 and dot(to_eye, shading) > 0.0:
        return shading
    halfway = to_eye + normalize(fma(normal, maximum(shortfall, 0.0), mirrored))
    return normalize(halfway) if dot(halfway, halfway) > 1e-8 else normal


@inlined
def _add(
    bsdf: Bsdf, kind: LobeKind, colour: Float8, second: Float8, alpha: float, eta: float, albedo: float
) -> None:
    if albedo > 0.0:
        lobe = bsdf.lobes[bsdf.count]
        lobe.kind, lobe.colour, lobe.second = kind, colour, second
        lobe.alpha, lobe.eta, lobe.chance, lobe.casts = alpha, eta, albedo, False
        bsdf.count += 1
        bsdf.is_rough |= alpha > 0.0


@kernel
def _add_clear(bsdf: Bsdf, colour: Float8) -> None:
    _add(bsdf, LobeKind.CLEAR, colour, colour, 0.0, 1.0, mean(colour))


@kernel
def _dielectric_albedos(stage: Stage, cos: float, alpha: float, eta: float) -> tuple[float, float]:
    if alpha == 0.0:
        return fresnel(cos, eta), 1.0 - fresnel(cos, eta)
    shares = albedos(stage.albedos, cos, alpha, eta)
    return shares.x, shares.y


@kernel
def _add_metal(
    stage: Stage, bsdf: Bsdf, kind: LobeKind, alpha: float, facing: Float8, grazing: Float8, share: Float8
) -> None:
    cos, gain = dot(bsdf.to_eye, bsdf.glossy), share
    if alpha > 0.0:
        white = albedos(stage.albedos, cos, alpha, 1.0)
        average = minimum(facing + (grazing - facing) * (1.0 / 21.0), Float8(1.0))
        gain *= 1.0 + average * white.w / (1.0 - average * (1.0 - white.w)) * (1.0 / white.z - 1.0)
    facing, grazing = facing * gain, grazing * gain
    _add(bsdf, kind, facing, grazing, alpha, 1.0, mean(schlick(cos, facing, grazing)))


@kernel
def _add_glass(stage: Stage, bsdf: Bsdf, layer: Layer, through: Float8, back: Float8, eta: float) -> None:
    cos = dot(bsdf.to_eye, bsdf.glossy)
    reflected, refracted = _dielectric_albedos(stage, cos, layer.alpha, eta)
    kept = reflected + refracted
    if layer.partner_alpha != layer.alpha:
        other_reflected, other_refracted = _dielectric_albedos(stage, cos, layer.partner_alpha, eta)
        kept = reflected + other_refracted if total(layer.second) > 0.0 else other_reflected + refracted
    gain = 1.0 / maximum(kept, 0.05)
    albedo = (reflected * mean(back) + refracted * mean(through)) * gain
    _add(bsdf, LobeKind.GLASS, through * gain, back * gain, layer.alpha, eta, albedo)


@kernel
def _add_coat(stage: Stage, bsdf: Bsdf, layer: Layer, colour: Float8) -> float:
    """Returns the share of light that gets past it."""
    reflected, _ = _dielectric_albedos(stage, dot(bsdf.to_eye, bsdf.glossy), layer.alpha, layer.ior)
    _add(bsdf, LobeKind.GLASS, Float8(0.0), colour, layer.alpha, layer.ior, reflected * mean(colour))
    return maximum(1.0 - reflected * layer.second.x, 0.0)


@kernel
def _add_pane(stage: Stage, bsdf: Bsdf, layer: Layer, through: Float8, back: Float8) -> None:
    """Both faces of a thin sheet of glass, with all the reflections between them."""
    once = fresnel(dot(bsdf.to_eye, bsdf.glossy), layer.ior)
    reflected = 2.0 * once / (1.0 + once)
    white, through = Float8(1.0), through * (1.0 - reflected)
    _add_metal(stage, bsdf, LobeKind.METAL, layer.partner_alpha, white, white, back * reflected)
    if layer.alpha > 0.0:
        _add_metal(stage, bsdf, LobeKind.PANE, layer.alpha, white, white, through)
    else:
        _add_clear(bsdf, through)


@kernel
def _is_odd_square(position: Vec3, scale: float) -> bool:
    """The nudge keeps a floor or a wall that lies between two layers of squares in one of them."""
    return to_int(total(floor(fma(position, scale, 1e-3)))) & 1 == 1


@kernel
def _add_layer(
    stage: Stage, colours: Wavelengths, interface: Interface, bsdf: Bsdf, layer: Layer, share: float
) -> float:
    """Add any layer but a diffuse one. Returns the share of light that reaches those it covers."""
    colour, second = lift(colours, layer.colour), lift(colours, layer.second)
    if layer.kind == LobeKind.METAL:
        _add_metal(stage, bsdf, LobeKind.METAL, layer.alpha, colour, second, Float8(share))
    elif layer.kind == LobeKind.COAT:
        return _add_coat(stage, bsdf, layer, colour * share)
    elif layer.kind == LobeKind.PANE:
        _add_pane(stage, bsdf, layer, colour * share, second * share)
    elif layer.kind == LobeKind.GLASS and interface.eta != 1.0:
        _add_glass(stage, bsdf, layer, colour * share, second * share, interface.eta)
    else:
        _add_clear(bsdf, colour * share)
    return 1.0


@inlined
def shade(
    stage: Stage, colours: Wavelengths, surface: Surface, interface: Interface, to_eye: Vec3, bsdf: Bsdf
) -> None:
    """Fill `bsdf`. It is left with no lobes if the surface is black."""
    bsdf.to_eye, bsdf.normal, bsdf.shading = to_eye, surface.normal, surface.shading
    bsdf.count, bsdf.is_rough = 0, False
    material = stage.materials[surface.part.material]
    if interface.is_void:
        _add_clear(bsdf, Float8(1.0))
        bsdf.lobes[0].chance = 1.0
        return
    share, uncovered, is_bent = 1.0, 0, False
    for index in range(material.first_layer, material.first_layer + material.layers):
        layer = stage.layers[index]
        share = share if index < uncovered else 1.0
        if layer.kind == LobeKind.DIFFUSE:
            is_odd = layer.checker > 0.0 and _is_odd_square(surface.position, layer.checker)
            colour = lift(colours, layer.second if is_odd else layer.colour) * share
            _add(bsdf, LobeKind.DIFFUSE, colour, colour, 1.0, 1.0, mean(colour))
            continue
        if not is_bent:
            bsdf.glossy, is_bent = _glossy_normal(surface.normal, surface.shading, to_eye), True
        first = bsdf.count
        share *= _add_layer(stage, colours, interface, bsdf, layer, share)
        for added in range(first, bsdf.count):
            bsdf.lobes[added].layer, bsdf.lobes[added].casts = index, layer.casts
        uncovered = max(uncovered, index + 1 + layer.covers)
    _share_chances(bsdf.lobes, bsdf.count)


@kernel
def shade_towards(
    stage: Stage, colours: Wavelengths, surface: Surface, interface: Interface, to_eye: Vec3, bsdf: Bsdf
) -> None:
    """At a light path's vertex, the lobes that an eye path would find, coming from either side."""
    is_behind, eta = dot(to_eye, surface.normal) < 0.0, interface.eta
    if is_behind:
        turn_over(surface)
        interface.eta = 1.0 / eta
    shade(stage, colours, surface, interface, to_eye, bsdf)
    if is_behind:
        turn_over(surface)
        interface.eta = eta


@inlined
def _share_chances(lobes: Table[Lobe], count: int) -> None:
    """Turn albedos into chances. The root favours faint reflections, which may show bright things."""
    if count == 1:
        lobes[0].chance = 1.0
        return
    whole = 0.0
    for index in range(count):
        lobes[index].chance = sqrt(lobes[index].chance)
        whole += lobes[index].chance
    for index in range(count):
        lobes[index].chance /= whole
