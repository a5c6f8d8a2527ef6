"""Compiles or loads the kernels in the background, so that a caller stays free to report and cancel."""

from concurrent.futures import Future, ThreadPoolExecutor

from ..device import cache
from ..kernel.geometry.bvh_build import build_bvh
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
    box_triangles,
    build_bvh,
    fill_packs,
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
    trace_light_paths,
    probe_beams,
    probe_neighbours,
    find_buckets,
    count_buckets,
    sum_blocks,
    start_buckets,
    fill_buckets,
)
_loading: dict[str, list[Future[object]]] = {}


def is_compiled(device: str = "CPU") -> bool:
    if device == "CUDA":
        return all(cache.holds(entry.function, "ptx") for entry in ON_DEVICE)
    return all(entry.is_compiled for entry in ON_HOST + ON_DEVICE)


def load_kernels(device: str = "CPU") -> list[Future[object]]:
    """Start loading, once. There is a future for each entry."""
    if device not in _loading:
        on_cpu = ON_HOST if device == "CUDA" else ON_HOST + ON_DEVICE
        pool = ThreadPoolExecutor(1, "cardioid-compiler")
        futures: list[Future[object]] = [pool.submit(entry.load) for entry in on_cpu]
        if device == "CUDA":
            from ..device.gpu import load_for_gpu

            futures += [pool.submit(load_for_gpu, entry) for entry in ON_DEVICE]
        pool.shutdown(wait=False)
        _loading[device] = futures
    return _loading[device]


def stop_loading() -> None:
    """Drop the entries that are still waiting, so that they do not hold up the interpreter's exit."""
    while _loading:
        for future in _loading.popitem()[1]:
            future.cancel()
