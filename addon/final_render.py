"""A final render or a material's preview, streamed into Blender's render result."""

import time
from collections.abc import Callable, Iterator
from dataclasses import replace

import bpy
import numpy as np

from ..engine import COMPILING, Array, Progress, Settings, Store, Warn
from ..engine.jobs.accumulation import Accumulation
from ..engine.jobs.catchers import finished_layers
from ..engine.jobs.shot import Shot
from ..engine.render.aovs import Layers
from .denoiser import ABSENT, find_denoiser
from .export import export_settings
from .passes import wanted_passes
from .shutter import Shutter

REFRESH_SECONDS = 0.5


class FinalRender:
    """Of one view layer, from the engine's active view."""

    def __init__(
        self, engine: bpy.types.RenderEngine, depsgraph: bpy.types.Depsgraph, store: Store | None, warn: Warn
    ) -> None:
        self._engine, self._depsgraph, self._store, self._warn = engine, depsgraph, store, warn

    def run(self, begin: Callable[[Shot], Accumulation], watch: Callable[[Progress], None]) -> None:
        engine, depsgraph = self._engine, self._depsgraph
        settings = export_settings(depsgraph, self._warn)
        if engine.is_preview:
            settings = replace(settings, samples=32, has_guides=True)
        names = depsgraph.scene.name, depsgraph.view_layer.name, engine.active_view_get()
        with Shutter(engine, depsgraph, settings.samples, self._warn) as moments:
            shot = Shot(".".join(filter(None, names)), settings, moments)
            accumulation = begin(shot)
            self._stream(accumulation, accumulation.fill(shot, self._store, self._warn), watch)
        if accumulation.has("subject"):
            watch(Progress("Finishing", 1.0, accumulation.samples()))  # with no film: sampling is over
            self._finish(accumulation.parts(), settings)

    def _stream(
        self, accumulation: Accumulation, steps: Iterator[Progress], watch: Callable[[Progress], None]
    ) -> None:
        """Show the rows that have changed, a few times a second, until the end or Esc."""
        engine, changed, shown_at, status = self._engine, set[int](), 0.0, ""
        for progress in steps:
            changed.update(progress.rows)
            watch(progress)
            if engine.test_break():
                break
            if progress.film is None and progress.status != status and not shown_at:
                engine.update_stats("", status := progress.status)
                if status == COMPILING:
                    print(f"Cardioid: {status}", flush=True)
            if changed and time.monotonic() > shown_at + REFRESH_SECONDS:
                if accumulation.has("subject"):
                    rows = range(min(changed), max(changed) + 1)
                    self._show({"Combined": accumulation.pixels(rows)}, rows.start)
                engine.update_stats("", str(progress))
                engine.update_progress(progress.share)
                changed, shown_at = set(), time.monotonic()

    def _finish(self, parts: dict[str, Layers], settings: Settings) -> None:
        layers = finished_layers(parts, {})
        if self._depsgraph.scene_eval.cardioid.use_denoising and not self._engine.test_break():
            self._show({"Combined": layers["noisy"]})
            layers = finished_layers(parts, self._denoised(parts, settings))
        self._show({each.name: layers[each.layer] for each in wanted_passes(self._depsgraph.view_layer)})

    def _denoised(self, parts: dict[str, Layers], settings: Settings) -> dict[str, Array]:
        if not (denoise := find_denoiser(settings, is_final=True)):
            self._warn(ABSENT)
            return {}
        self._engine.update_stats("", "Denoising")
        results = {
            name: denoise(layers, lambda: not self._engine.test_break()) for name, layers in parts.items()
        }
        return {name: pixels for name, pixels in results.items() if pixels is not None}

    def _show(self, passes: dict[str, Array], first_row: int = 0) -> None:
        engine, view = self._engine, self._engine.active_view_get()
        height, width, _ = passes["Combined"].shape
        result = engine.begin_result(
            0, first_row, width, height, layer=self._depsgraph.view_layer.name, view=view
        )
        for target in result.layers[0].passes:
            if target.name in passes:
                target.rect.foreach_set(np.ravel(passes[target.name]).astype("f4", copy=False))
        engine.end_result(result)
