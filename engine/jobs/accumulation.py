"""One picture from several sample ranges: a shutter's moments, a catcher's parts, earlier or distant runs."""

import time
from collections.abc import Iterator, Mapping
from dataclasses import replace

from ..build.store import Store
from ..device import Array
from ..render.aovs import Layers, merged, shown, shown_colour
from ..render.film import Film
from ..render.session import Progress, Session
from ..scene.description import Settings
from ..scene.values import Warn
from .catchers import laid_in
from .shot import SampleRange, Shot, Work, work_left


class Accumulation:
    """The weighted mean of some sample ranges. The last may be a film that is still filling."""

    def __init__(
        self,
        ranges: tuple[SampleRange, ...] = (),
        means: Mapping[str, Layers] = {},
        is_filled_elsewhere: bool = False,
    ) -> None:
        self._ranges, self._means = list(ranges), dict(means)
        self._filling: tuple[SampleRange, Film] | None = None
        self.is_filled_elsewhere = is_filled_elsewhere  # so `fill` must add none

    @property
    def ranges(self) -> list[SampleRange]:
        """They change only at a step after which every pixel has the same samples."""
        return self._ranges + [
            sample_range for sample_range, _ in filter(None, [self._filling]) if sample_range.samples
        ]

    def samples(self, part: str = "subject") -> int:
        return sum(sample_range.samples for sample_range in self.ranges if sample_range.part == part)

    def has(self, part: str) -> bool:
        return part in self._means or bool(self._filling and self._filling[0].part == part)

    def _share(self, sample_range: SampleRange) -> float:
        earlier = sum(each.weight for each in self._ranges if each.part == sample_range.part)
        return sample_range.weight / (sample_range.weight + earlier) if earlier else 1.0

    def add(self, sample_range: SampleRange, layers: Layers) -> None:
        self._means[sample_range.part] = merged(
            self._means.get(sample_range.part, {}), layers, self._share(sample_range)
        )
        self._ranges.append(sample_range)

    def fill(self, shot: Shot, store: Store | None, warn: Warn) -> Iterator[Progress]:
        """Render what the shot still needs. Its progress is that of the whole."""
        moments, started = min(len(shot.moments), shot.settings.samples), time.monotonic()
        store = store or (Store() if moments > 1 else None)
        for work in () if self.is_filled_elsewhere else work_left(shot, self.ranges):
            earlier = self.samples(work.sample_range.part)
            for progress in self._render(work, store if work.sample_range.part == "subject" else None, warn):
                samples, status = earlier + progress.samples, progress.status
                if moments > 1:
                    share = (work.sample_range.moment + progress.share) / moments
                    left = (time.monotonic() - started) * (1 - share) / share if share else None
                    progress = replace(progress, share=share, seconds_left=left)
                    status = f"Moment {work.sample_range.moment + 1}/{moments}" if progress.film else status
                elif progress.film:
                    status = f"Sample {samples}/{earlier + work.sample_range.samples}"
                yield replace(progress, status=status, samples=samples)

    def _render(self, work: Work, store: Store | None, warn: Warn) -> Iterator[Progress]:
        if self._filling:
            (sample_range, film), self._filling = self._filling, None
            self.add(sample_range, film.signed_layers())
            del film
        session = Session(work.moment.scene, store)
        for progress in session.render(work.moment.camera, work.settings):
            if progress.film:
                so_far = work.sample_range.cut(work.sample_range.first, progress.samples)
                self._filling = work.ended(progress.samples) if progress.share == 1 else so_far, progress.film
            for warning in session.warnings:
                warn(warning)
            yield progress

    def means(self) -> dict[str, Layers]:
        """Of each part, with their signs."""
        if not self._filling:
            return self._means
        sample_range, film = self._filling
        return self._means | {
            sample_range.part: merged(
                self._means.get(sample_range.part, {}), film.signed_layers(), self._share(sample_range)
            )
        }

    def parts(self) -> dict[str, Layers]:
        return {part: shown(layers) for part, layers in self.means().items()}

    def pixels(self, rows: range, settings: Settings) -> Array:
        """Some rows of the picture so far."""
        parts = {part: {"colour": shown_colour(layers, rows)} for part, layers in self._means.items()}
        if self._filling:
            sample_range, film = self._filling
            parts[sample_range.part] = merged(
                parts.get(sample_range.part, {}),
                {"colour": film.pixels(rows)},
                self._share(sample_range),
            )
        return laid_in(parts, settings)[0]
