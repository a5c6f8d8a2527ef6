"""Eye paths and light paths through fields. media/fields.py finds their tentative collisions.

A path keeps one collision of a segment, by reservoir sampling. Lamps, photons and the camera are joined to it
there, and an eye path then either scatters at that point or goes on to the segment's end.
"""

from ...device import Float8, Vec3, fma, largest, maximum
from ..camera.lens import point_on_lens
from ..camera.tally import Tally
from ..features import FIELDS
from ..maths import mean
from ..media.fields import Collision, draw, next_collision, start_tracking
from ..media.free_flight import MediumCoefficients
from ..photons.merge import may_merge, merge_at
from ..photons.splat import splat_in_medium
from ..photons.state import LightPathState, store_photon
from ..rays import SCATTER_RAY
from ..sampler import next_4d
from ..scene import KernelScene
from ..spectrum import rgb_to_spectrum
from .emitted import add_glow
from .mis import scatter_in_medium
from .next_event import next_event_in_field
from .path import MAX_STEPS, Path
from .tuning import SHARP_TRACKING_THRESHOLD, TRACKING_THRESHOLD


@FIELDS.kernel
def cross_fields(scene: KernelScene, path: Path, span: float, tally: Tally) -> tuple[bool, bool]:
    """Gather the light along a segment, and sample a flight. Returns whether it scatters, and lives."""
    collision, chosen, whole, glow = Collision(), Collision(), 0.0, Float8(0.0)
    threshold = SHARP_TRACKING_THRESHOLD if path.is_sharp else TRACKING_THRESHOLD
    start_tracking(collision, path.sampler)
    for _ in range(MAX_STEPS):
        if not next_collision(
            scene, path.wavelengths, path.stack, path.origin, path.direction, span, threshold, collision
        ):
            break
        path.cost += 1
        glow += collision.weight * rgb_to_spectrum(path.wavelengths, collision.emission)
        share = mean(path.throughput * collision.weight * collision.scattering)
        whole += share
        if share > 0.0 and draw(collision).x * whole <= share:
            chosen.weight, chosen.extinction, chosen.scattering = (
                collision.weight / share,
                collision.extinction,
                collision.scattering,
            )
            chosen.distance, chosen.instance, chosen.medium = (
                collision.distance,
                collision.instance,
                collision.medium,
            )
    if largest(abs(glow)) > 0.0:
        add_glow(scene, path, glow, collision.instance, tally)
    kept = maximum(collision.kept, Float8(0.0))
    if not (whole > 0.0 and path.bounces <= scene.max_bounces):
        path.throughput *= kept
        return False, largest(kept) > 0.0
    coefficients = MediumCoefficients(chosen.extinction, chosen.scattering, chosen.medium)
    factor, u = chosen.weight * chosen.scattering * whole, next_4d(path.sampler)
    next_event_in_field(scene, path, chosen, factor, tally)
    if may_merge(scene, path):
        merge_at(
            scene, path, coefficients, fma(path.direction, chosen.distance, path.origin), factor, u, tally
        )
    probability = whole / (whole + mean(path.throughput * kept))
    if not u.x < probability:
        path.throughput *= kept / (1.0 - probability)
        return False, True
    path.throughput *= factor / probability
    return True, scatter_in_medium(scene, path, coefficients, chosen.distance, chosen.instance)


@FIELDS.kernel
def land_in_fields(scene: KernelScene, path: Path, state: LightPathState, span: float) -> None:
    """Land a light path along a segment, and attenuate it.

    Its photon is chosen by the transmittance alone. A merge weighs it by the density at the eye's point, so
    choosing it by its own density would make fireflies at the edge of smoke.
    """
    collision, seen, seen_whole = Collision(), Collision(), 0.0
    stored_weight, stored_distance, stored_whole = Float8(0.0), 0.0, 0.0
    start_tracking(collision, path.sampler)
    for _ in range(MAX_STEPS):
        if not next_collision(
            scene,
            path.wavelengths,
            path.stack,
            path.origin,
            path.direction,
            span,
            TRACKING_THRESHOLD,
            collision,
        ):
            break
        path.cost += 1
        u, share, reached = (
            draw(collision),
            mean(collision.weight * collision.scattering),
            mean(collision.weight),
        )
        seen_whole, stored_whole = seen_whole + share, stored_whole + reached
        if share > 0.0 and u.x * seen_whole <= share:
            seen.weight, seen.distance, seen.medium = (
                collision.weight * collision.scattering / share,
                collision.distance,
                collision.medium,
            )
        if reached > 0.0 and u.y * stored_whole <= reached:
            stored_weight, stored_distance = collision.weight / reached, collision.distance
    if seen_whole > 0.0 and state.may_splat and state.rays & SCATTER_RAY:
        u = next_4d(path.sampler)
        lens, point = point_on_lens(scene.camera, u.x, u.y), fma(path.direction, seen.distance, path.origin)
        splat_in_medium(scene, path, state, seen.medium, lens, point, seen.weight * seen_whole)
    if stored_whole > 0.0 and state.slot < scene.photons.stored:
        power = state.power * path.throughput * stored_weight * stored_whole
        store_photon(
            scene, path, state, fma(path.direction, stored_distance, path.origin), Vec3(0.0), power, 1.0
        )
    path.throughput *= maximum(collision.kept, Float8(0.0))
