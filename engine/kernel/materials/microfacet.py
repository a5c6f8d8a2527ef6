"""The isotropic GGX distribution, with height-correlated masking (Heitz 2014).

Light that would scatter more than once among the facets is restored by scaling with a table of
single-scattering albedos (Turquin 2019), which `tools/albedo_table.py` writes.
"""

from ...device import Float4, Table, Vec3, copysign, fma, kernel, maximum, single, sqrt, to_float, to_int
from ..maths import PI, clamp, cross, dot, normalize, on_circle, tangents

# Below it a lobe is perfectly smooth: its blur is under a pixel at any usual lens.
SMOOTH_ALPHA = single(5e-4)
# The table's axes. Each goes by a root, which puts its steps where the albedo changes fastest.
COSINES, ROUGHNESSES, INDICES = 32, 16, 33
MAX_CONTRAST = single(0.64)  # the table's greatest |eta - 1| / (eta + 1)


@kernel
def ggx_distribution(alpha: float, normal: Vec3, facet: Vec3) -> float:
    sideways, cos = cross(normal, facet), dot(normal, facet)
    spread = alpha / (dot(sideways, sideways) + alpha * alpha * cos * cos)
    return spread * spread / PI


@kernel
def _projected(alpha: float, cos: float) -> float:
    """Smith's (1 + 2 Lambda) times the cosine."""
    return sqrt(alpha * alpha + (1.0 - alpha * alpha) * cos * cos)


@kernel
def vndf_pdf(alpha: float, normal: Vec3, to_eye: Vec3, facet: Vec3) -> float:
    """The pdf of `sample_vndf`, per solid angle of microfacet normals."""
    cos = dot(to_eye, normal)
    area = 2.0 * dot(to_eye, facet) / (cos + _projected(alpha, cos))
    return ggx_distribution(alpha, normal, facet) * area


@kernel
def unshadowed_share(alpha: float, cos_eye: float, cos_light: float) -> float:
    """G2 / G1: of the microfacets that the eye sees, the share that the light reaches."""
    eye, light = _projected(alpha, cos_eye), _projected(alpha, cos_light)
    return cos_light * (cos_eye + eye) / (cos_light * eye + cos_eye * light)


@kernel
def sample_vndf(alpha: float, normal: Vec3, to_eye: Vec3, u: float, v: float) -> Vec3:
    """Sample the distribution of visible normals, by spherical caps (Dupuy and Benyoub 2023)."""
    across, along = tangents(normal)
    eye = normalize(Vec3(alpha * dot(to_eye, across), alpha * dot(to_eye, along), dot(to_eye, normal)))
    height = (1.0 - u) * (1.0 + eye.z)
    ring = sqrt(maximum(u * (1.0 + eye.z) * (1.0 + height - eye.z), 0.0))
    half = fma(on_circle(v), ring, eye)
    return normalize(fma(across, alpha * half.x, fma(along, alpha * half.y, normal * height)))


@kernel
def _interval(share: float, count: int) -> tuple[int, float]:
    place = clamp(share, 0.0, 0.99999) * to_float(count - 1)
    return to_int(place), place - to_float(to_int(place))


@kernel
def _between(a: Float4, b: Float4, share: float) -> Float4:
    return fma(b - a, share, a)


@kernel
def albedos(table: Table[Float4], cos: float, alpha: float, eta: float) -> Float4:
    """Directional albedos: a dielectric's reflection and refraction; a white metal's, and its average."""
    contrast = (eta - 1.0) / (eta + 1.0)
    x, tx = _interval(sqrt(cos), COSINES)
    y, ty = _interval(sqrt(alpha), ROUGHNESSES)
    z, tz = _interval(0.5 + copysign(0.5 * sqrt(abs(contrast) / MAX_CONTRAST), contrast), INDICES)
    result = Float4(0.0)
    for step in range(2):
        near = ((z + step) * ROUGHNESSES + y) * COSINES + x
        far = near + COSINES
        plane = _between(
            _between(table[near], table[near + 1], tx), _between(table[far], table[far + 1], tx), ty
        )
        result += plane * (tz if step else 1.0 - tz)
    return result
