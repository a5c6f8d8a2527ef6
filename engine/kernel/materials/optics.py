"""Reflection and refraction at a smooth interface. `eta` is the far side's index over the near's."""

from ...device import Float8, Vec3, fma, kernel, maximum, sqrt
from ..maths import dot, normalize


@kernel
def fresnel(cos: float, eta: float) -> float:
    """The reflected share of unpolarised light; one under total internal reflection."""
    square = eta * eta - 1.0 + cos * cos
    if square <= 0.0:
        return 1.0
    far = sqrt(square)  # eta times the refracted ray's cosine
    across = (cos - far) / (cos + far)
    along = (eta * eta * cos - far) / (eta * eta * cos + far)
    return 0.5 * (across * across + along * along)


@kernel
def schlick(cos: float, facing: Float8, grazing: Float8) -> Float8:
    """A metal's reflectance, from its colours head on and at grazing."""
    versine = 1.0 - cos
    square = versine * versine
    return fma(grazing - facing, square * square * versine, facing)


@kernel
def reflect(to_eye: Vec3, normal: Vec3) -> Vec3:
    return fma(normal, 2.0 * dot(to_eye, normal), -to_eye)


@kernel
def refract(to_eye: Vec3, normal: Vec3, eta: float) -> Vec3:
    """Snell's law, for a ray that is not totally reflected."""
    cos = dot(to_eye, normal)
    far = sqrt(maximum(eta * eta - 1.0 + cos * cos, 0.0))
    return normalize(fma(normal, cos - far, -to_eye))
