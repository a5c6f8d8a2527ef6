"""A picture to be made, and the renders that it takes."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from .catchers import parts_of
from .scene.description import Camera, Scene, Settings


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
    worth: float  # of each. It makes all moments weigh the same, though their samples may differ by one

    @property
    def weight(self) -> float:
        return self.samples * self.worth


class Work(NamedTuple):
    take: Take
    moment: Moment  # with only what the part sees
    settings: Settings  # for exactly the take's samples

    def cut(self, first: int, samples: int) -> "Work":
        take = self.take._replace(first=first, samples=samples)
        return Work(take, self.moment, replace(self.settings, first_sample=first, samples=samples))


def work_left(shot: Shot, takes: Sequence[Take]) -> Iterator[Work]:
    """What the shot needs beyond these takes. Its moments share the samples and the time."""
    done, unused = Counter[tuple[str, int]](), Counter[str]()
    for take in takes:
        done[take.part, take.moment] += take.samples
        unused[take.part] = max(unused[take.part], take.first + take.samples)
    whole, count = shot.settings, min(len(shot.moments), shot.settings.samples)
    for index in range(count):
        moment, samples = shot.moments[index], len(range(index, whole.samples, count))
        shared = replace(whole, samples=samples, time_limit=whole.time_limit / count)
        for part, scene, settings in parts_of(moment.scene, shared):
            if (missing := settings.samples - done[part, index]) > 0:
                work = Work(
                    Take(part, index, 0, 0, whole.samples / count / samples),
                    Moment(scene, moment.camera),
                    settings,
                )
                yield work.cut(unused[part], missing)
                unused[part] += missing
