"""Compiles or loads the kernels in the background, so that a caller stays free to report and cancel."""

import functools
from collections.abc import Hashable, Iterable
from concurrent.futures import Future

from ..device import Entry, Feature, cache, in_background
from ..kernel.camera.sharing import share_samples
from ..kernel.geometry.bvh_build import build_bvh
from ..kernel.geometry.face_lists import list_faces
from ..kernel.geometry.joining import join_pieces
from ..kernel.geometry.refit import pose_instances, refit_bvh
from ..kernel.geometry.solids import offset_solids, pair_edges
from ..kernel.geometry.topology import join_items, label_keys
from ..kernel.geometry.triangles import box_triangles, fill_packs
from ..kernel.integrators.diagram import advance_strokes, start_strokes
from ..kernel.integrators.eye_path import render_pixels
from ..kernel.integrators.light_path import trace_light_paths
from ..kernel.lights.survey import survey_lamps, survey_sky
from ..kernel.media.stack import list_bodies_at
from ..kernel.photons.probes import probe_beams, probe_neighbours
from ..kernel.photons.sort import count_buckets, fill_buckets, find_buckets, start_buckets, sum_blocks

ON_HOST = (
    join_pieces,
    box_triangles,
    build_bvh,
    fill_packs,
    list_faces,
    pair_edges,
    offset_solids,
    pose_instances,
    refit_bvh,
    label_keys,
    join_items,
    list_bodies_at,
    survey_sky,
    survey_lamps,
    start_strokes,
    advance_strokes,
)
ON_DEVICE = (
    render_pixels,
    share_samples,
    trace_light_paths,
    probe_beams,
    probe_neighbours,
    find_buckets,
    count_buckets,
    sum_blocks,
    start_buckets,
    fill_buckets,
)
_loading: dict[Hashable, list[Future[object]]] = {}


def is_compiled(device: str = "CPU") -> bool:
    return all(entry.is_compiled for entry in ON_HOST + ON_DEVICE * (device == "CPU"))


def load_kernels(device: str = "CPU") -> list[Future[object]]:
    """Start loading what the CPU runs of a render on this device, once. There is a future for each entry."""
    if device not in _loading:
        entries = ON_HOST + ON_DEVICE * (device == "CPU")
        _loading[device] = in_background("compiler", *(entry.load for entry in entries))
    return _loading[device]


def load_more(kernels: Iterable[Feature | Entry]) -> list[Future[object]]:
    """Those that only some renders need."""
    return in_background("compiler", *(each.load for each in kernels if not each.is_loaded))


def is_compiled_for_gpu(features: int) -> bool:
    from ..device.ptx import ptx_kind

    return all(cache.holds(entry.function, ptx_kind(features)) for entry in ON_DEVICE)


def load_gpu_kernels(features: int) -> list[Future[object]]:
    """A GPU's kernels have their features linked in, so each set of those is compiled on its own."""
    from ..device.gpu import load_for_gpu

    if features not in _loading:
        _loading[features] = in_background(
            "compiler", *(functools.partial(load_for_gpu, entry, features) for entry in ON_DEVICE)
        )
    return _loading[features]


def stop_loading() -> None:
    """Drop the entries that are still waiting, so that they do not hold up the interpreter's exit."""
    while _loading:
        for future in _loading.popitem()[1]:
            future.cancel()
