"""Adds the lobes of each kind of layer to a BSDF, with the albedo by which each will be selected."""

from typing import NamedTuple

from ...device import Float8, Vec3, aside, inlined, kernel, largest, maximum, minimum, sqrt, total
from ..maths import mean
from ..scene import KernelScene
from ..spectrum import Wavelengths, grey_of, rgb_to_spectrum
from .microfacet import albedos
from .optics import fresnel, schlick
from .records import Bsdf, Layer, LobeKind
from .thin_film import film_reflectance


class Facing(NamedTuple):
    """A layer at a point, as seen from one direction."""

    layer: Layer
    wavelengths: Wavelengths
    normal: Vec3
    cos: float  # to the eye
    eta: float  # of the interface
    is_front: bool


@inlined
def add_lobe(
    bsdf: Bsdf,
    kind: LobeKind,
    normal: Vec3,
    colour: Float8,
    second: Float8,
    alpha: float,
    eta: float,
    albedo: float,
) -> None:
    """Append a lobe, unless it is black. Its `probability` holds its albedo until all are normalised."""
    if albedo > 0.0:
        lobe = bsdf.lobes[bsdf.count]
        lobe.kind, lobe.normal, lobe.colour, lobe.second = kind, normal, colour, second
        lobe.alpha, lobe.eta, lobe.probability, lobe.casts = alpha, eta, albedo, False
        lobe.bumpiness = 0.0
        bsdf.count += 1
        bsdf.is_rough |= alpha > 0.0


@kernel
def add_clear(bsdf: Bsdf, colour: Float8) -> None:
    add_lobe(bsdf, LobeKind.CLEAR, bsdf.normal, colour, colour, 0.0, 1.0, mean(colour))


@kernel
def dielectric_albedos(scene: KernelScene, cos: float, alpha: float, eta: float) -> tuple[float, float]:
    if alpha == 0.0:
        return fresnel(cos, eta), 1.0 - fresnel(cos, eta)
    shares = albedos(scene.albedos, cos, alpha, eta)
    return shares.x, shares.y


@aside
def _filmed(at: Facing, base: Float8, per_near_index: float) -> Float8:
    """The reflectance of the layer's film. On a rough surface, that of the mean normal stands for all."""
    layer = at.layer
    depth = layer.film_thickness * layer.film_ior
    return minimum(
        film_reflectance(at.wavelengths, at.cos, depth, layer.film_ior * per_near_index, base), Float8(1.0)
    )


@aside
def _tinted(at: Facing, eta: float) -> Float8:
    """The reflectance with the layer's tint, which fades out towards grazing. It is the mean normal's."""
    bare, head_on = fresnel(at.cos, eta), fresnel(1.0, eta)
    shift = rgb_to_spectrum(at.wavelengths, at.layer.tint) * (head_on * (1.0 - bare) / (1.0 - head_on))
    return minimum(maximum(bare + shift, Float8(0.0)), Float8(1.0))


@kernel
def _add_mirror(
    scene: KernelScene,
    bsdf: Bsdf,
    at: Facing,
    kind: LobeKind,
    alpha: float,
    facing: Float8,
    grazing: Float8,
    gain: Float8,
) -> None:
    """A conductor's lobe. A rough one is scaled up by what multiple scattering would add (Turquin 2019).

    The mean of Schlick's curve over the hemisphere is facing + (grazing - facing) / 21.
    """
    if alpha > 0.0 and not at.layer.loses_energy:
        white = albedos(scene.albedos, at.cos, alpha, 1.0)
        average = minimum(facing + (grazing - facing) * (1.0 / 21.0), Float8(1.0))
        gain *= 1.0 + average * white.w / (1.0 - average * (1.0 - white.w)) * (1.0 / white.z - 1.0)
    facing, grazing = facing * gain, grazing * gain
    add_lobe(
        bsdf,
        kind,
        at.normal,
        facing,
        grazing,
        alpha,
        1.0,
        grey_of(at.wavelengths, schlick(at.cos, facing, grazing)),
    )


@inlined
def add_metal(
    scene: KernelScene, bsdf: Bsdf, at: Facing, facing: Float8, grazing: Float8, share: float
) -> None:
    if at.layer.film_thickness > 0.0:  # over a dielectric that reflects as much head on
        root = sqrt(minimum(facing / maximum(grazing, Float8(1e-9)), Float8(0.99)))
        facing = grazing = grazing * _filmed(at, (1.0 + root) / (1.0 - root), 1.0)
    _add_mirror(scene, bsdf, at, LobeKind.METAL, at.layer.alpha, facing, grazing, Float8(share))


@inlined
def add_glass(scene: KernelScene, bsdf: Bsdf, at: Facing, through: Float8, back: Float8) -> None:
    layer, white = at.layer, Float8(1.0)
    if layer.film_thickness > 0.0:
        filmed, bare = _filmed(at, Float8(at.eta), 1.0 if at.is_front else at.eta), fresnel(at.cos, at.eta)
        if at.eta == 1.0:  # a soap bubble
            _add_mirror(scene, bsdf, at, LobeKind.METAL, layer.alpha, white, white, back * filmed)
            through *= 1.0 - filmed
        elif bare < 1.0:
            through, back = through * (1.0 - filmed) / (1.0 - bare), back * filmed / maximum(bare, 1e-9)
    elif largest(abs(layer.tint)) > 0.0 and 0.0 < fresnel(at.cos, at.eta) < 1.0:
        tinted, bare = _tinted(at, at.eta), fresnel(at.cos, at.eta)
        through, back = through * (1.0 - tinted) / (1.0 - bare), back * tinted / bare
    if at.eta == 1.0:
        add_clear(bsdf, through)
        return
    reflected, refracted = dielectric_albedos(scene, at.cos, layer.alpha, at.eta)
    kept = reflected + refracted
    if layer.kind == LobeKind.REFRACTION:  # it leaves Fresnel's share to the nodes round it
        kept = 1.0 - reflected
    elif layer.partner_alpha != layer.alpha:
        other_reflected, other_refracted = dielectric_albedos(scene, at.cos, layer.partner_alpha, at.eta)
        kept = reflected + other_refracted if total(layer.second) > 0.0 else other_reflected + refracted
    gain = 1.0 if layer.loses_energy and layer.kind == LobeKind.GLASS else 1.0 / maximum(kept, 0.05)
    albedo = grey_of(at.wavelengths, back * reflected + through * refracted) * gain
    add_lobe(bsdf, LobeKind.GLASS, at.normal, through * gain, back * gain, layer.alpha, at.eta, albedo)


@inlined
def coat_shares(scene: KernelScene, at: Facing) -> tuple[float, Float8, float]:
    """A coat's bare albedo, the factor on that from its film and tint, and the share that gets past it."""
    layer, gain = at.layer, Float8(1.0)
    reflected, _ = dielectric_albedos(scene, at.cos, layer.alpha, layer.ior)
    if layer.film_thickness > 0.0:
        gain = _filmed(at, Float8(layer.ior), 1.0) / maximum(fresnel(at.cos, layer.ior), 1e-9)
    lost = mean(gain)
    if largest(abs(layer.tint)) > 0.0:
        tint = _tinted(at, layer.ior) / maximum(fresnel(at.cos, layer.ior), 1e-9)
        gain, lost = gain * tint, lost * largest(tint)
    return reflected, gain, maximum(1.0 - reflected * lost * layer.second.x, 0.0)


@kernel
def add_coat(scene: KernelScene, bsdf: Bsdf, at: Facing, colour: Float8) -> float:
    """Add a dielectric reflection. Returns the share of light that gets past it to the layers beneath."""
    layer = at.layer
    if layer.ior == 1.0:
        return 1.0
    reflected, gain, passed = coat_shares(scene, at)
    colour *= gain
    add_lobe(
        bsdf,
        LobeKind.GLASS,
        at.normal,
        Float8(0.0),
        colour,
        layer.alpha,
        layer.ior,
        reflected * grey_of(at.wavelengths, colour),
    )
    return passed


@kernel
def _past_pane(at: Facing) -> Float8:
    """Through both faces of a thin sheet of glass, with all the reflections between them."""
    once = Float8(fresnel(at.cos, at.layer.ior))
    outer = _filmed(at, Float8(at.layer.ior), 1.0) if at.layer.film_thickness > 0.0 else once
    return (1.0 - outer) * (1.0 - once) / maximum(1.0 - outer * once, Float8(1e-9))


@aside
def add_pane(scene: KernelScene, bsdf: Bsdf, at: Facing, through: Float8, back: Float8) -> None:
    layer, white, passed = at.layer, Float8(1.0), _past_pane(at)
    _add_mirror(scene, bsdf, at, LobeKind.METAL, layer.partner_alpha, white, white, back * (1.0 - passed))
    if layer.alpha > 0.0:
        _add_mirror(scene, bsdf, at, LobeKind.PANE, layer.alpha, white, white, through * passed)
    else:
        add_clear(bsdf, through * passed)


@inlined
def clear_share(at: Facing) -> Float8:
    """The share of its colour that a clear layer, a pane or glass puts in a clear lobe."""
    layer = at.layer
    if layer.kind == LobeKind.CLEAR:
        return Float8(1.0)
    if layer.kind == LobeKind.PANE:
        return Float8(0.0) if layer.alpha > 0.0 else _past_pane(at)
    if at.eta != 1.0:
        return Float8(0.0)
    return 1.0 - _filmed(at, Float8(1.0), 1.0) if layer.film_thickness > 0.0 else Float8(1.0)
