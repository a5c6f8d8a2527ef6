"""A final render or a material's preview, streamed into Blender's render result."""

import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace

import bpy
import numpy as np

from ..engine import COMPILING, Array, Progress, Settings, Store, Warn
from ..engine.jobs.accumulation import Accumulation
from ..engine.jobs.catchers import laid_in
from ..engine.jobs.finishing import denoised_layers, finished_layers, matte_metadata
from ..engine.jobs.shot import Shot
from ..engine.jobs.steadying.history import History, history_of, steadied_parts
from ..engine.render.aovs import Layers
from ..engine.render.bands import BAND_PIXELS
from .denoiser import ABSENT, final_denoiser
from .export import export_settings
from .export.camera import camera_object, final_camera
from .export.motion import animated_names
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
        if self._store:
            self._store.animated = animated_names(depsgraph)
        names = depsgraph.scene.name, depsgraph.view_layer.name, engine.active_view_get()
        with Shutter(engine, depsgraph, settings.samples, self._warn) as moments:
            shot = Shot(".".join(filter(None, names)), settings, moments)
            accumulation = begin(shot)
            self._stream(accumulation, settings, accumulation.fill(shot, self._store, self._warn), watch)
            if settings.passes:
                for field in matte_metadata(
                    f"{names[1]}.", moments[len(moments) - 1].scene, settings
                ).items():
                    engine.get_result().stamp_data_add_field(*field)
        if accumulation.has("subject"):
            watch(Progress("Finishing", 1.0, accumulation.samples()))  # with no film: sampling is over
            camera = final_camera(engine, depsgraph, camera_object(engine, depsgraph))
            history = history_of(self._store, shot.name, camera, settings) if self._store else None
            self._finish(accumulation.parts(), settings, history)

    def _stream(
        self,
        accumulation: Accumulation,
        settings: Settings,
        steps: Iterator[Progress],
        watch: Callable[[Progress], None],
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
                    self._show_rows(accumulation, settings, range(min(changed), max(changed) + 1))
                engine.update_stats("", str(progress))
                engine.update_progress(progress.share)
                changed, shown_at = set(), time.monotonic()

    def _show_rows(self, accumulation: Accumulation, settings: Settings, rows: range) -> None:
        step = max(BAND_PIXELS // self._engine.resolution_x, 1)
        for start in rows[::step]:
            self._show(
                {"Combined": accumulation.pixels(range(start, min(start + step, rows.stop)), settings)}, start
            )

    def _finish(self, parts: dict[str, Layers], settings: Settings, history: History | None) -> None:
        layers = self._denoised(parts, settings, history) or finished_layers(parts, settings)
        passes = wanted_passes(self._depsgraph.scene_eval, self._depsgraph.view_layer)
        if missing := [each.name for each in passes if each.layer not in layers]:
            self._warn(f"The checkpoint lacks the passes {', '.join(missing)}. Add samples to make them")
        self._show({each.name: each.pixels(layers) for each in passes if each.layer in layers})

    def _denoised(
        self, parts: dict[str, Layers], settings: Settings, history: History | None
    ) -> Layers | None:
        """None if it is not wanted, cannot be done or is cancelled."""
        engine = self._engine
        if not self._depsgraph.scene_eval.cardioid.use_denoising or not self._is_wanted():
            return None
        if not (denoiser := final_denoiser(settings, self._is_wanted)):
            self._warn(ABSENT)
            return None
        self._show({"Combined": laid_in(parts, settings)[0]})
        engine.update_stats("", "Denoising")
        with suppress(InterruptedError):
            steady = steadied_parts(parts, history, self._is_wanted)
            return denoised_layers(parts, steady, settings, denoiser)
        return None

    def _is_wanted(self) -> bool:
        return not self._engine.test_break()

    def _show(self, passes: dict[str, Array], first_row: int = 0) -> None:
        """In bands, since Blender makes room for every pass of the rows that it is handed."""
        engine, view, layer = self._engine, self._engine.active_view_get(), self._depsgraph.view_layer.name
        height, width, _ = passes["Combined"].shape
        for row in range(0, height, step := max(BAND_PIXELS // width, 1)):
            result = engine.begin_result(
                0, first_row + row, width, min(step, height - row), layer=layer, view=view
            )
            for target in result.layers[0].passes:
                if target.name in passes:
                    target.rect.foreach_set(
                        np.ravel(passes[target.name][row : row + step]).astype("f4", copy=False)
                    )
            engine.end_result(result)
