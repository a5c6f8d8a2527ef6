"""The samples of one frame so far, kept on disk so that a later run can carry on."""

import itertools
import time
import zipfile
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from ..render.aovs import OUTLIERS, Layers, layer_channels
from ..render.film import layer_shapes
from ..scene.description import SceneError
from ..scene.values import Warn
from .accumulation import Accumulation
from .codec import Put, decode_array, digest_of, encode_array, put_by_digest
from .container import Format, Reader, writing
from .shot import SampleRange, Shot

CHECKPOINT = Format("checkpoint", 1, zipfile.ZIP_STORED)

GENERATION = 3  # of the export, whose fields the digest holds. A checkpoint that names none has the first
UNCHECKED = (
    "is from an earlier Cardioid, which read this scene differently, so it cannot be checked. "
    "It was resumed. Leave out --resume if the scene has changed, or for the present look throughout"
)


def fingerprint(shot: Shot, generation: int = GENERATION) -> str:
    """A digest of all that decides the picture, but not of how long or where it is rendered."""
    settings = replace(shot.settings, samples=1, time_limit=0.0, noise_threshold=0.0, threads=0, device="CPU")
    names = [digest_of(each, generation) for each in itertools.chain([settings], shot.moments)]
    return put_by_digest("".join(names).encode(), lambda *_: None)


def _described(accumulation: Accumulation, put: Put) -> dict[str, Any]:
    parts = {sample_range.part for sample_range in accumulation.ranges}
    means = {
        part: {name: encode_array(array, put) for name, array in layers.items()}
        for part, layers in accumulation.means().items()
        if part in parts
    }
    return {"takes": accumulation.ranges, "means": means}


def _with_outliers(layers: Layers, shapes: dict[str, tuple[int, ...]]) -> Layers:
    """As the firefly filter now wants them. Samples that were taken without it are all trusted."""
    none = {name: np.zeros(shapes[name], "f4") for name in OUTLIERS if name in shapes}
    return none | {name: each for name, each in layers.items() if name in none or name not in OUTLIERS}


def _restored(stored: dict[str, Any], file: Reader, shot: Shot) -> Accumulation:
    is_blended = len(shot.moments) > 1  # the first release made motion blur of moments too
    ranges = tuple(
        SampleRange(part, int(moment) * is_blended, int(first), int(samples), float(weight))
        for part, moment, first, samples, weight in stored["takes"]
    )
    means = {
        part: {name: decode_array(form, file.get) for name, form in layers.items()}
        for part, layers in stored["means"].items()
    }
    shapes = layer_shapes(shot.moments[0].camera, shot.settings)
    means = {part: _with_outliers(layers, shapes) for part, layers in means.items()}
    size = shapes["colour"][:2]
    if not all(
        layers.keys() >= shapes.keys()
        and all(array.shape == (*size, layer_channels(key)) for key, array in layers.items())
        for layers in means.values()
    ):
        raise ValueError("its layers do not suit the picture")
    if {sample_range.part for sample_range in ranges} != set(means) or any(
        min(sample_range[1:]) < 0 for sample_range in ranges
    ):
        raise ValueError("its samples do not suit its layers")
    layers = [each for part in means.values() for each in part.items()]
    # A firefly's variance can overflow.
    is_sound = all(
        (np.isfinite(array) | (np.isposinf(array) & (name == "variance"))).all() for name, array in layers
    )
    if not (is_sound and np.isfinite([sample_range.weight for sample_range in ranges]).all()):
        raise ValueError("it holds values that are infinite or NaN")
    return Accumulation(ranges, means)


class Checkpoint:
    """Hands out an accumulation for each of a frame's shots. It saves them every `seconds`; 0 for never."""

    def __init__(self, path: Path, seconds: float, resumes: bool, warn: Warn) -> None:
        self.path, self._seconds, self._warn = path, seconds, warn
        self._earlier = Reader(path, CHECKPOINT, is_held=False) if resumes and path.exists() else None
        if path.exists() and seconds and not resumes:
            warn(f'Starting afresh, so "{path}" will be replaced. --resume would carry on from it')
        self.resumed = 0  # samples
        self.accumulations: dict[str, Accumulation] = {}
        self._fingerprints: dict[str, str] = {}
        self._seen: list[list[SampleRange]] = []
        self._saved: list[list[SampleRange]] = []
        self._saved_at = time.monotonic()

    def accumulation_for(self, shot: Shot) -> Accumulation:
        if shot.name not in self.accumulations:
            if self._seconds or self._earlier:
                self._fingerprints[shot.name] = fingerprint(shot)
            self.accumulations[shot.name] = (
                self._resume(shot, self._earlier) if self._earlier else Accumulation()
            )
            self._seen, self.resumed = (
                self._ranges(),
                max(self.resumed, self.accumulations[shot.name].samples()),
            )
        return self.accumulations[shot.name]

    def _resume(self, shot: Shot, file: Reader) -> Accumulation:
        with file.checking():
            shots = file.header["shots"]
            if shot.name not in shots and self.accumulations:  # the earlier run never reached it
                return Accumulation()
            if shot.name in shots and self._is_for(shots[shot.name], shot):
                return _restored(shots[shot.name], file, shot)
        raise SceneError(
            f'The checkpoint "{self.path}" is for another scene, frame, size, seed or shutter. '
            "Leave out --resume to start afresh"
        )

    def _is_for(self, stored: dict[str, Any], shot: Shot) -> bool:
        if (generation := stored.get("generation", 1)) >= GENERATION:
            return bool(stored["fingerprint"] == self._fingerprints[shot.name])
        if stored["fingerprint"] == fingerprint(shot, generation):
            return True
        if is_revised := shot.moments[0].scene.is_revised:
            self._warn(f'The checkpoint "{self.path}" {UNCHECKED}')
        return is_revised

    def _ranges(self) -> list[list[SampleRange]]:
        return [accumulation.ranges for accumulation in self.accumulations.values()]

    def save_if_due(self) -> bool:
        """Call it at every step. It saves only at one that ends a sample, and says whether this one did."""
        seen, self._seen = self._seen, self._ranges()
        is_level = self._seen != seen
        if is_level and time.monotonic() > self._saved_at + self._seconds:
            self.save()
        return is_level

    def save(self) -> None:
        """If the disk is full, the earlier file stays and the render goes on."""
        if not self._seconds or self._saved == self._ranges():
            return
        try:
            with writing(self.path, CHECKPOINT) as file:
                shots = self._not_reached(file.put)
                for name, accumulation in self.accumulations.items():
                    shots[name] = {
                        "fingerprint": self._fingerprints[name],
                        "generation": GENERATION,
                    } | _described(accumulation, file.put)
                file.header = {"shots": shots}
            self._saved = self._ranges()
        except OSError as error:
            self._warn(f'The checkpoint "{self.path}" could not be saved: {error.strerror}')
        self._saved_at = time.monotonic()

    def _not_reached(self, put: Put) -> dict[str, Any]:
        """The earlier run's shots that this one has yet to come to."""
        if (file := self._earlier) is None:
            return {}
        with file.checking():
            shots = {
                name: shot for name, shot in file.header["shots"].items() if name not in self.accumulations
            }
            for layers in (layers for shot in shots.values() for layers in shot["means"].values()):
                for form in layers.values():
                    encode_array(decode_array(form, file.get), put)
        return shots
