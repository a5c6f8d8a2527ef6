"""The film's buffers for the passes that `Settings.passes` asks for. With none, they are empty."""

import itertools
from collections.abc import Callable, Iterable, Sequence

import numpy as np

from ...build.kernel_scene import Labels
from ...device import Array, Device, Resident
from ...kernel.camera.records import DataRows, LightRows
from ...kernel.maths import NONE
from ..aovs import AOVS, LIGHT_KEYS, Layers, Merge, Source, aov_of, kind_of, levels_of
from .cryptomatte import ids_of, ranked

MOST_DATA_SAMPLES = 256  # which leave an edge within a step of an 8-bit matte
NO_LABELS = Labels([], [], [""], [], NONE)
COLOUR_KEYS = "diffuse_colour", "glossy_colour", "transmission_colour"
MATTE_KINDS = "crypto_object", "crypto_material", "crypto_asset", "crypto_behind"  # as in `DataRows.mattes`


def _rows_of(keys: list[str], wanted: Iterable[str], first: int = 0) -> Array:
    return np.array([first + keys.index(key) if key in keys else NONE for key in wanted], "i4")


class LightFilm:
    """What kernel/camera/light_passes.py sums. Splats have rows for it after their own `first_splat`."""

    def __init__(
        self, size: tuple[int, int], passes: Iterable[str], labels: Labels, first_splat: int
    ) -> None:
        self._keys = [key for key in passes if key in LIGHT_KEYS or kind_of(key) == "group"]
        splatted = [
            key for key in self._keys if key.endswith("_indirect") or kind_of(key) in ("group", "dispersed")
        ]
        self.splat_rows, self._sums = first_splat + len(splatted), np.zeros((*size, len(self._keys), 3), "f4")
        self.resident = Resident(
            LightRows,
            sums=self._sums,
            count=len(self._keys),
            of_pass=_rows_of(self._keys, LIGHT_KEYS),
            of_group=_rows_of(self._keys, (f"group:{name}" for name in labels.light_groups)),
            in_splats=_rows_of(splatted, self._keys, first_splat),
        )

    def layers(self, device: Device, counts: Array, splat_light: Callable[[int], Array]) -> Layers:
        sums, layers = device.read(self._sums), {}
        for row, (key, splat_row) in enumerate(zip(self._keys, self.resident["in_splats"], strict=True)):
            layers[key] = sums[:, :, row] / counts + (0 if splat_row == NONE else splat_light(splat_row))
        return layers


class DataFilm:
    """What kernel/integrators/data.py sums. It is false if no such pass is wanted."""

    def __init__(self, size: tuple[int, int], passes: Sequence[str], labels: Labels) -> None:
        self._keys = [key for key in passes if aov_of(key).source is Source.DATA]
        self._mattes = [key for key in passes if kind_of(key) in MATTE_KINDS]
        self._depth = depth = max(map(levels_of, self._mattes), default=0)
        rows = 1 + len(self._keys) + depth * len(self._mattes) if self else 0
        self._sums = np.zeros((*size, rows, 4), "f4")
        firsts = {kind_of(key): 1 + len(self._keys) + depth * index for index, key in enumerate(self._mattes)}
        objects, materials = (labels.objects, labels.materials) if self._mattes else ([], [])
        self.resident = Resident(
            DataRows,
            sums=self._sums,
            count=rows,
            colours=_rows_of(self._keys, COLOUR_KEYS, 1),
            outputs=len(labels.aovs),
            of_output=_rows_of(self._keys, labels.aovs, 1),
            is_first_only=np.array(
                [kind_of(key) in AOVS and aov_of(key).merge is Merge.FIRST for key in labels.aovs], "i1"
            ),
            world_program=labels.world_program,
            mattes=[firsts.get(kind, NONE) for kind in MATTE_KINDS],
            matte_rows=depth,
            object_ids=np.pad(ids_of(itertools.chain(*objects)).reshape(-1, 2), ((0, 0), (0, 2))),
            material_ids=ids_of(materials),
        )

    def __bool__(self) -> bool:
        return bool(self._keys or self._mattes)

    def layers(self, device: Device) -> Layers:
        if not self:
            return {}
        sums, layers = device.read(self._sums), {}
        per_sample, per_coverage = (1 / np.maximum(sums[:, :, 0, lane : lane + 1], 1e-6) for lane in (0, 1))
        for row, key in enumerate(self._keys, 1):
            values = (
                sums[:, :, 0, 2:3] if key == "roughness" else sums[:, :, row, : len(aov_of(key).channels)]
            )
            layers[key] = values * (
                1 if aov_of(key).merge is Merge.FIRST else per_coverage if key == "vector" else per_sample
            )
        for index, key in enumerate(self._mattes):
            first = 1 + len(self._keys) + self._depth * index
            pairs = sums[:, :, first : first + self._depth].reshape(*sums.shape[:2], -1).copy()
            pairs[..., 1::2] *= per_sample
            layers[key] = ranked(pairs)[..., : 4 * levels_of(key)]
        return layers
