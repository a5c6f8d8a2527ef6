"""A picture to be made, and the renders that it takes."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from .catchers import parts_of
from .scene.description import Camera, Scene, Settings

ROUNDING = 1e-9


@dataclass(frozen=True)
class Moment:
    scene: Scene
    camera: Camera


@dataclass(frozen=True)
class Shot:
    """One view layer of one frame. With motion blur it has many moments, which are made as they are read."""

    name: str
    settings: Settings
    moments: Sequence[Moment]


class Take(NamedTuple):
    """A run of samples. Those of one part never overlap, whatever their moments."""

    part: str  # see catchers.py
    moment: int
    first: int
    samples: int
    weight: float  # in the mean. It is the samples, but for making all of a shutter's moments weigh the same

    def cut(self, first: int, samples: int) -> "Take":
        return self._replace(first=first, samples=samples, weight=self.weight * samples / self.samples)


class Work(NamedTuple):
    take: Take
    moment: Moment  # with only what the part sees
    settings: Settings  # for exactly the take's samples
    is_blurred: bool

    def cut(self, first: int, samples: int) -> "Work":
        settings = replace(self.settings, first_sample=first, samples=samples)
        return self._replace(take=self.take.cut(first, samples), settings=settings)

    def ended(self, samples: int) -> Take:
        """A moment that ran out of time weighs in full, or the cheap moments would outshine the others."""
        return (
            self.take._replace(samples=samples)
            if self.is_blurred
            else self.take.cut(self.take.first, samples)
        )


def _level(takes: list[Take], whole: Settings, count: int) -> float:
    """The weight to which each moment of a part is to be brought."""
    weights = [sum(take.weight for take in takes if take.moment == index) for index in range(count)]
    level, samples = max(*weights, whole.samples / count), sum(take.samples for take in takes)
    if min(weights) < level * (1 - ROUNDING) or samples >= whole.samples:
        return level
    return level * (2 if whole.time_limit else whole.samples / samples)  # an earlier run was out of time


def work_left(shot: Shot, takes: Sequence[Take]) -> Iterator[Work]:
    """What the shot needs beyond these takes. Its moments share the samples and the time."""
    whole, count = shot.settings, min(len(shot.moments), shot.settings.samples)
    unused, levels = dict[str, int](), dict[str, float]()
    for index in range(count):
        moment, samples = shot.moments[index], len(range(index, whole.samples, count))
        shared = replace(whole, samples=samples, time_limit=whole.time_limit / count)
        for part, scene, settings in parts_of(moment.scene, shared):
            own = [take for take in takes if take.part == part]
            if part not in levels:
                unused[part] = max((take.first + take.samples for take in own), default=0)
                levels[part] = _level(own, whole, count)
            missing = settings.samples - sum(take.samples for take in own if take.moment == index)
            held = sum(take.weight for take in own if take.moment == index)
            if (weight := levels[part] - held if count > 1 else missing) > ROUNDING * levels[part]:
                take = Take(part, index, unused[part], max(missing, 1), weight)
                yield Work(take, Moment(scene, moment.camera), settings, count > 1).cut(
                    take.first, take.samples
                )
                unused[part] += take.samples
