"""Compiles or loads the kernels in the background, so that a caller stays free to report and cancel."""

import functools
from concurrent.futures import Future, ThreadPoolExecutor

from .kernel.diagram import advance_strokes, start_strokes
from .kernel.eye_path import render_pixels
from .kernel.light_path import trace_light_paths
from .kernel.media import list_bodies_at
from .kernel.photon_grid import build_grid
from .kernel.radiance import survey_sky
from .kernel.scouts import scout_beams, scout_fringes
from .kernel.topology import join_items, label_keys
from .kernel.tree_build import build_tree
from .kernel.triangles import box_triangles, fill_packs

ENTRIES = (
    box_triangles,
    build_tree,
    fill_packs,
    label_keys,
    join_items,
    list_bodies_at,
    survey_sky,
    render_pixels,
    trace_light_paths,
    scout_beams,
    scout_fringes,
    build_grid,
    start_strokes,
    advance_strokes,
)


def is_compiled() -> bool:
    return all(entry.is_compiled for entry in ENTRIES)


@functools.cache
def load_kernels() -> list[Future[object]]:
    """Start loading, once. There is a future for each entry."""
    pool = ThreadPoolExecutor(1, "cardioid-compiler")
    futures: list[Future[object]] = [pool.submit(entry.load) for entry in ENTRIES]
    pool.shutdown(wait=False)
    return futures


def stop_loading() -> None:
    """Drop the entries that are still waiting, so that they do not hold up the interpreter's exit."""
    if load_kernels.cache_info().currsize:
        for future in load_kernels():
            future.cancel()
        load_kernels.cache_clear()
