"""A final render or a material's preview, streamed into Blender's render result."""

import math
import time
from collections.abc import Callable, Iterator
from dataclasses import replace

import bpy
import numpy as np

from ..engine import COMPILING, Array, Progress, Session, Settings, Store, Warn
from ..engine.exposure import Exposure, catch, composed, parts_of
from .denoiser import ABSENT, find_denoiser
from .export import Library, export_scene, export_settings, final_camera
from .passes import wanted_passes
from .shutter import moments

REFRESH_SECONDS = 0.5


def describe(progress: Progress) -> str:
    if progress.seconds_left is None:
        return progress.status
    minutes, seconds = divmod(round(progress.seconds_left), 60)
    return f"{progress.status}, {minutes}:{seconds:02} left"


class FinalRender:
    """Of one view layer, from the engine's active view."""

    def __init__(
        self, engine: bpy.types.RenderEngine, depsgraph: bpy.types.Depsgraph, store: Store | None, warn: Warn
    ) -> None:
        self._engine, self._depsgraph, self._store, self._warn = engine, depsgraph, store, warn
        self._parts: dict[str, Exposure] = {}
        self._size = 0, 0

    def run(self, watch: Callable[[Progress], None]) -> None:
        """Show the rows that have changed, a few times a second, until the end or Esc."""
        engine, changed, shown_at, status = self._engine, set[int](), 0.0, ""
        settings = export_settings(self._depsgraph, self._warn)
        if engine.is_preview:
            settings = replace(settings, samples=32, has_guides=True)
        for progress in self._steps(settings):
            changed.update(progress.rows)
            watch(progress)
            if engine.test_break():
                break
            if progress.film is None and progress.status != status and not self._parts:
                engine.update_stats("", status := progress.status)
                if status == COMPILING:
                    print(f"Cardioid: {status}", flush=True)
            if changed and time.monotonic() > shown_at + REFRESH_SECONDS:
                self._preview(range(min(changed), max(changed) + 1))
                engine.update_stats("", describe(progress))
                engine.update_progress(progress.share)
                changed, shown_at = set(), time.monotonic()
        if "subject" in self._parts:
            self._finish(settings)

    def _steps(self, settings: Settings) -> Iterator[Progress]:
        """Of all moments, which share the samples and the time."""
        scene, library, started = self._depsgraph.scene, Library(), time.monotonic()
        now, frames = (scene.frame_current, scene.frame_subframe), moments(scene, settings.samples)
        if not frames:
            yield from self._moment(settings, library, self._store)
            return
        store, count = self._store or Store(), len(frames)
        try:
            for step, frame in enumerate(frames):
                self._engine.frame_set(math.floor(frame), frame % 1)
                first, stop = (settings.samples * each // count for each in (step, step + 1))
                own = replace(
                    settings, first_sample=first, samples=stop - first, time_limit=settings.time_limit / count
                )
                for progress in self._moment(own, Library(images=library.images), store):
                    share = (step + progress.share) / count
                    left = (time.monotonic() - started) * (1 - share) / share if share else None
                    status = f"Moment {step + 1}/{count}" if progress.film else progress.status
                    yield replace(
                        progress,
                        status=status,
                        share=share,
                        samples=first + progress.samples,
                        seconds_left=left,
                    )
        finally:
            self._engine.frame_set(*now)

    def _moment(self, settings: Settings, library: Library, store: Store | None) -> Iterator[Progress]:
        camera = final_camera(self._engine, self._depsgraph)
        parts = parts_of(export_scene(self._depsgraph, self._warn, library), settings)
        for name, scene, own in parts:
            session = Session(scene, store if name == "subject" else None)
            for progress in session.render(camera, own):
                if (film := progress.film) and (progress.samples or not settings.first_sample):
                    self._parts.setdefault(name, Exposure(film)).show(film)
                    self._size = film.width, film.height
                yield progress
                for warning in session.warnings:
                    self._warn(warning)

    def _preview(self, rows: range) -> None:
        if "subject" in self._parts:
            self._show(
                rows, {"Combined": composed({name: part.pixels(rows) for name, part in self._parts.items()})}
            )

    def _finish(self, settings: Settings) -> None:
        parts, rows = {name: part.layers() for name, part in self._parts.items()}, range(self._size[1])
        colours = {name: layers["colour"] for name, layers in parts.items()}
        layers = parts["subject"] | {"noisy": composed(colours)}
        if self._depsgraph.scene_eval.cardioid.use_denoising and not self._engine.test_break():
            self._show(rows, {"Combined": layers["noisy"]})
            colours |= self._denoised(parts, settings.threads)
        layers["colour"], layers["catch"] = composed(colours), np.ones_like(layers["noisy"][..., :3])
        if "caught" in parts:
            layers["catch"] = catch(colours["bare"], colours["caught"])
            if "caustics" in layers:
                layers["caustics"] += parts["caught"]["caustics"]
        self._show(
            rows, {each.name: layers[each.layer] for each in wanted_passes(self._depsgraph.view_layer)}
        )

    def _denoised(self, parts: dict[str, dict[str, Array]], threads: int) -> dict[str, Array]:
        if not (denoise := find_denoiser(threads, is_final=True)):
            self._warn(ABSENT)
            return {}
        self._engine.update_stats("", "Denoising")
        results = {
            name: denoise(layers, lambda: not self._engine.test_break()) for name, layers in parts.items()
        }
        return {name: pixels for name, pixels in results.items() if pixels is not None}

    def _show(self, rows: range, passes: dict[str, Array]) -> None:
        engine, view = self._engine, self._engine.active_view_get()
        result = engine.begin_result(
            0, rows.start, self._size[0], len(rows), layer=self._depsgraph.view_layer.name, view=view
        )
        for target in result.layers[0].passes:
            if target.name in passes:
                target.rect.foreach_set(np.ravel(passes[target.name]).astype("f4", copy=False))
        engine.end_result(result)
