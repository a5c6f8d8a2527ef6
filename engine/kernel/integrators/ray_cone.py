"""How far apart the rays of one pixel have fanned out, after the glass and metal that a path has met.

It is a ray cone (Akenine-Möller et al., "Improved Shader and Texture Level of Detail Using Ray Cones", 2021).
Its width and angle have signs, so the two faces of a thin wall cancel, and a lens narrows it. Lamps are
blurred by it: see lights/glints.py. Past a receiver there is none, since photons bring the caustics there.
"""

from ...device import copysign, inlined, maximum, minimum, sqrt
from ..camera.lens import pixel_width
from ..geometry.curvature import curvature_at
from ..geometry.surface import Surface
from ..materials.records import Lobe, LobeKind
from ..maths import clamp, dot, length
from ..rays import ON_STRANDS, TRANSMISSION_RAY
from ..scene import KernelScene
from .path import Path
from .tuning import (
    BLUR_PER_ANGLE,
    BLUR_PER_FACET,
    FULLY_BLURRED_ANGLE,
    LEAST_CONE_COSINE,
    NARROWEST_BLUR,
    WIDEST_BLUR,
    WIDEST_CONE,
)


@inlined
def _refracted(cos: float, eta: float) -> tuple[float, float]:
    """A refraction's turn of a ray for each radian that the normal turns, and its factor on a cone's width.

    Both are geometric means of those in the plane of incidence and across it, from Coddington's equations.
    """
    near = maximum(abs(cos), LEAST_CONE_COSINE)
    far = maximum(sqrt(maximum(1.0 - (1.0 - near * near) / (eta * eta), 0.0)), LEAST_CONE_COSINE)
    return (near / eta - far) / sqrt(near * far), sqrt(far / near)


@inlined
def _blur(angle: float, facets: float) -> float:
    """A cone that is still narrow shows a true picture of a lamp, and so gets less than its share."""
    blur = BLUR_PER_ANGLE * angle * minimum(angle / FULLY_BLURRED_ANGLE, 1.0)
    return minimum(blur + BLUR_PER_FACET * facets * facets, WIDEST_BLUR)


@inlined
def widen_cone(scene: KernelScene, path: Path, surface: Surface, lobe: Lobe, ray: int) -> None:
    """Before the path leaves a surface by a lobe, as this kind of ray."""
    cone, pixel = path.cone, pixel_width(scene.camera, surface.position)
    if not lobe.casts or path.mis.receiver_count or surface.visible & ON_STRANDS:
        cone.blur = 0.0
        return
    width = cone.width + cone.angle * length(surface.position - path.vertex) if path.bounces else pixel
    curvature, per_facet = curvature_at(scene.geometry, surface)
    angle, turn, stretch = cone.angle, 2.0, 1.0
    if ray != TRANSMISSION_RAY:
        cone.facets += pixel * per_facet if surface.part.body != 0 and not surface.is_front else 0.0
    elif lobe.kind == LobeKind.GLASS:
        turn, stretch = _refracted(dot(path.direction, lobe.normal), lobe.eta)
        angle /= lobe.eta * stretch
    else:  # a frosted pane
        curvature = 0.0
    angle, rough = angle + turn * curvature * width, turn * lobe.alpha
    cone.angle = copysign(clamp(sqrt(angle * angle + rough * rough), 0.0, WIDEST_CONE), angle)
    cone.width, blur = width * stretch, _blur(abs(cone.angle), cone.facets) * scene.regularisation
    cone.blur = blur if blur > NARROWEST_BLUR else 0.0
