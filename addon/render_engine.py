"""The engine as Blender calls it, and the final render that it streams into the render result."""

import time
import traceback
from collections.abc import Callable, Iterator

import bpy

from ..engine import COMPILING, Film, Progress, SceneError, Session
from .export import export_scene, export_settings, final_camera
from .viewport import Viewport

REFRESH_SECONDS = 0.5


def describe(progress: Progress) -> str:
    if progress.seconds_left is None:
        return progress.status
    minutes, seconds = divmod(round(progress.seconds_left), 60)
    return f"{progress.status}, {minutes}:{seconds:02} left"


class CardioidEngine(bpy.types.RenderEngine):
    bl_idname = "CARDIOID"
    bl_label = "Cardioid"
    bl_use_shading_nodes_custom = False
    bl_use_eevee_viewport = True  # for Material Preview shading
    watchers: list[Callable[[Progress], None]] = []  # told of each step of a final render

    def render(self, depsgraph: bpy.types.Depsgraph) -> None:
        # Only a reported error stops Blender from writing an image and exiting with status 0.
        try:
            self._render(depsgraph)
        except SceneError as error:
            self.report({"ERROR"}, str(error))
        except MemoryError:
            self.report({"ERROR"}, "There is not enough memory for this scene at this size")
        except Exception as error:
            traceback.print_exc()
            self.report({"ERROR"}, f"Cardioid failed: {error!r}")

    def view_update(self, context: bpy.types.Context, depsgraph: bpy.types.Depsgraph) -> None:
        self._viewport().update(context, depsgraph)

    def view_draw(self, context: bpy.types.Context, depsgraph: bpy.types.Depsgraph) -> None:
        self._viewport().draw(context, depsgraph)

    def _viewport(self) -> Viewport:
        if not hasattr(self, "viewport"):
            self.viewport = Viewport(self)
        return self.viewport

    def _render(self, depsgraph: bpy.types.Depsgraph) -> None:
        self.update_stats("", "Exporting the scene")
        warnings: list[str] = []
        cameras = {}
        for view in [view.name for view in self.get_result().views]:
            self.active_view_set(view)
            cameras[view] = final_camera(self, depsgraph)
        settings = export_settings(depsgraph, warnings.append)
        session = Session(export_scene(depsgraph, warnings.append))
        for view, camera in cameras.items():
            self.active_view_set(view)
            self._stream(session.render(camera, settings), depsgraph.view_layer.name, view)
        for warning in dict.fromkeys(warnings + session.warnings):
            self.report({"WARNING"}, warning)

    def _stream(self, steps: Iterator[Progress], layer: str, view: str) -> None:
        """Show the rows that have changed, a few times a second, until the end or Esc."""
        film, changed, shown_at, status = None, set[int](), 0.0, ""
        for progress in steps:
            film = progress.film
            changed.update(progress.rows)
            for watch in self.watchers:
                watch(progress)
            if self.test_break():
                break
            if film is None and progress.status != status:
                self.update_stats("", status := progress.status)
                if status == COMPILING:
                    print(f"Cardioid: {status}", flush=True)
            if film and changed and time.monotonic() > shown_at + REFRESH_SECONDS:
                self._show(film, range(min(changed), max(changed) + 1), layer, view)
                self.update_stats("", describe(progress))
                self.update_progress(progress.share)
                changed, shown_at = set(), time.monotonic()
        if film:
            self._show(film, range(film.height), layer, view)

    def _show(self, film: Film, rows: range, layer: str, view: str) -> None:
        result = self.begin_result(0, rows.start, film.width, len(rows), layer=layer, view=view)
        result.layers[0].passes["Combined"].rect.foreach_set(film.pixels(rows).ravel())
        self.end_result(result)
