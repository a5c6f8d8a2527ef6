"""However a shot is cut into runs, its moments weigh the same and no sample is taken twice."""

import itertools
from collections import Counter

import pytest

from cardioid.engine import Scene, Settings
from cardioid.engine.jobs.shot import Moment, Shot, work_left
from tests.engine.helpers import looking


def run(ranges, samples, limit=None, stop=None):
    """It is out of time after `limit` samples of each moment, and is killed after `stop` takes."""
    shot = Shot(
        "", Settings(samples, time_limit=1.0 if limit else 0.0), [Moment(Scene(), looking((0, 0, 1)))] * 4
    )
    works = itertools.islice(work_left(shot, ranges), stop)
    return ranges + [work.ended(min(work.sample_range.samples, limit or samples)) for work in works]


@pytest.mark.parametrize(
    ("runs", "samples"),
    [
        ([(6,)], 6),
        ([(6,), (6,)], 6),
        ([(6,), (8,)], 10),
        ([(40, None, 1), (40,)], 40),
        ([(40, 3), (40,)], 40),
        ([(40, 3), (40, 2, 1), (40, 2)], 20),
    ],
)
def test_runs_add_up(runs, samples):
    ranges, weights = [], Counter()
    for arguments in runs:
        ranges = run(ranges, *arguments)
    for sample_range in ranges:
        weights[sample_range.moment] += sample_range.weight
    assert list(weights.values()) == pytest.approx([weights[0]] * 4)
    numbers = [sample_range.first + index for sample_range in ranges for index in range(sample_range.samples)]
    assert len(numbers) == len(set(numbers)) == samples


@pytest.mark.parametrize("moments", [1, 2])
def test_only_a_still_is_supersampled(moments):
    shot = Shot("", Settings(is_supersampled=True), [Moment(Scene(), looking((0, 0, 1)))] * moments)
    assert {work.settings.is_supersampled for work in work_left(shot, [])} == {moments == 1}
