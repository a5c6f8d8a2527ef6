"""A .blend file as the `cardioid` command renders it, on the bpy module."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

import bpy

from ..engine import Progress, SceneError, Store, check_pixels
from ..engine.jobs.accumulation import Accumulation
from ..engine.jobs.archive import Rules
from ..engine.jobs.changes import Changes
from ..engine.jobs.shot import Shot
from .driver import driver
from .render_engine import CardioidEngine

FORMATS = {
    ".png": "PNG",
    ".exr": "OPEN_EXR",
    ".jpg": "JPEG",
    ".jpeg": "JPEG",
    ".tif": "TIFF",
    ".tiff": "TIFF",
}


def _open_scene(path: Path, name: str | None) -> bpy.types.Scene:
    bpy.ops.wm.open_mainfile(filepath=str(path.absolute()), load_ui=False, use_scripts=False)
    scene = bpy.data.scenes.get(name) if name else bpy.context.scene
    if scene is None:
        raise SceneError(f'There is no scene "{name}", only: {", ".join(bpy.data.scenes.keys())}')
    if not scene.camera and not any(item.type == "CAMERA" for item in scene.objects):
        raise SceneError(f'Scene "{scene.name}" has no camera')
    return scene


def _change(scene: bpy.types.Scene, changes: Changes) -> None:
    render = scene.render
    render.engine = CardioidEngine.bl_idname
    if changes.size:
        check_pixels(*changes.size)
        (render.resolution_x, render.resolution_y), render.resolution_percentage = changes.size, 100
    for name, value in changes.settings.items():
        setattr(scene.cardioid, name, value)
    for layer in scene.view_layers if changes.samples else ():
        layer.samples = 0


class BlendFile:
    """A `Source`. Blender denoises, composites and saves, even when the samples come from elsewhere."""

    def __init__(self, path: Path, changes: Changes) -> None:
        self._scene = scene = _open_scene(path, changes.scene)
        _change(scene, changes)
        self.frames: Sequence[int] = [scene.frame_current]
        if changes.frames:
            whole = range(scene.frame_start, scene.frame_end + 1, scene.frame_step)
            self.frames = changes.frames if isinstance(changes.frames, range) else whole
        self.rules = Rules(scene.render.use_overwrite, scene.render.use_placeholder)
        self._store = Store() if len(self.frames) > 1 else None

    def files(self, path: Path) -> list[Path]:
        if path.suffix.lower() not in FORMATS:
            raise SceneError(f"The output must end in one of {', '.join(FORMATS)}")
        render = self._scene.render
        if not render.use_multiview or render.image_settings.views_format != "INDIVIDUAL":
            return [path]
        views = render.stereo_views if render.views_format == "STEREO_3D" else render.views
        files = [path.with_stem(path.stem + view.file_suffix) for view in views if view.use]
        return files if len(files) > 1 else [path]

    def shots(self, frame: int) -> list[Shot]:
        """Only a render is given the scene as it renders. This one stops at that, and composites nothing."""
        shots, render = [], self._scene.render

        def keep(shot: Shot) -> Accumulation:
            shots.append(replace(shot, moments=list(shot.moments)))
            return Accumulation(is_filled_elsewhere=True)

        stages = render.use_compositing, render.use_sequencer
        render.use_compositing = render.use_sequencer = False
        self.render(frame, keep, lambda _: None)
        render.use_compositing, render.use_sequencer = stages
        return shots

    def render(
        self, frame: int, begin: Callable[[Shot], Accumulation], watch: Callable[[Progress], None]
    ) -> None:
        self._scene.frame_set(frame)
        earlier = driver.begin, driver.watch
        driver.begin, driver.watch, driver.store = begin, watch, self._store
        try:
            bpy.ops.render.render(scene=self._scene.name)
        finally:
            driver.begin, driver.watch = earlier

    def save(self, path: Path) -> None:
        settings, wanted = self._scene.render.image_settings, FORMATS[path.suffix.lower()]
        if not settings.file_format.startswith(wanted):  # as multilayer EXR does
            if bpy.app.version >= (5, 0):
                settings.media_type = "IMAGE"
            settings.file_format = wanted
        result = next(image for image in bpy.data.images if image.type == "RENDER_RESULT")
        try:
            result.save_render(str(path), scene=self._scene)
        except RuntimeError:  # which Blender also raises after it has saved each view of a stereo picture
            if (files := self.files(path)) == [path] or not all(file.exists() for file in files):
                raise
