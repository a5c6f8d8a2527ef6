"""An archive as the command renders it, with no Blender."""

import io
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import OpenEXR

from ..engine import Array, Progress, SceneError, Store, Warn, check_pixels
from ..engine.jobs.accumulation import Accumulation
from ..engine.jobs.archive import Archive
from ..engine.jobs.catchers import finished_layers
from ..engine.jobs.changes import Changes, resized
from ..engine.jobs.shot import Moment, Shot
from ..engine.render.aovs import AOVS

NOT_DENOISED = "The picture was not denoised, since only Blender has the denoiser. See docs/farms.md"


def _channels(prefix: str, shot: Shot, accumulation: Accumulation) -> dict[str, Array]:
    layers = finished_layers(accumulation.parts(), {})
    wanted = {prefix + letter: ("colour", lane) for lane, letter in enumerate("RGBA")}
    for layer, (name, letters, *_) in AOVS.items() if shot.settings.has_passes else ():
        if name and layer not in ("colour", "noisy"):  # which are alike, with no denoiser
            wanted |= {f"{prefix}{name}.{letter}": (layer, lane) for lane, letter in enumerate(letters)}
    return {
        name: np.ascontiguousarray(layers[layer][::-1, :, lane], "f4")
        for name, (layer, lane) in wanted.items()
    }


class ArchiveFile:
    """A `Source`. The first shot of a frame is the picture, and any others are layers under their names."""

    def __init__(self, path: Path, changes: Changes, warn: Warn) -> None:
        self._archive, self._changes, self._warn = Archive(path), changes, warn
        if changes.scene:
            raise SceneError("An archive holds one scene. Give --scene to `cardioid export`")
        if changes.size:
            check_pixels(*changes.size)
        held = self._archive.frames
        self.frames: Sequence[int] = changes.frames if isinstance(changes.frames, range) else held
        if missing := sorted(set(self.frames) - set(held)):
            raise SceneError(
                f'The archive "{path}" has no frame {missing[0]}: its own run from {held[0]} to {held[-1]}'
            )
        self.rules = self._archive.rules
        self._store = Store() if len(self.frames) > 1 else None
        self._channels: dict[str, Array] = {}

    def files(self, path: Path) -> list[Path]:
        if path.suffix.lower() != ".exr":
            raise SceneError("An archive renders to .exr, since only Blender has the view transforms")
        return [path]

    def shots(self, frame: int) -> list[Shot]:
        shots = self._archive.shots(frame, self._resized)
        if any(shot.settings.has_guides for shot in shots):
            self._warn(NOT_DENOISED)
        return [
            replace(shot, settings=replace(shot.settings, **self._changes.settings, has_guides=False))
            for shot in shots
        ]

    def _resized(self, moment: Moment) -> Moment:
        size = self._changes.size
        return replace(moment, camera=resized(moment.camera, size)) if size else moment

    def render(
        self, frame: int, begin: Callable[[Shot], Accumulation], watch: Callable[[Progress], None]
    ) -> None:
        self._channels = {}
        for shot in self.shots(frame):
            accumulation = begin(shot)
            for progress in accumulation.fill(shot, self._store, self._warn):
                watch(progress)
            self._channels |= _channels(f"{shot.name}." if self._channels else "", shot, accumulation)

    def save(self, path: Path) -> None:
        OpenEXR.File({"compression": OpenEXR.ZIP_COMPRESSION}, self._channels).write(content := io.BytesIO())
        path.write_bytes(content.getvalue())
