"""Sweep and prune finds the boxes that meet another."""

import numpy as np
import pytest

from cardioid.engine.build import transforms


@pytest.mark.parametrize("count", [0, 1, 2, 300])
def test_it_agrees_with_every_pair(count):
    """Whole numbers, so that many boxes only just touch."""
    random = np.random.default_rng(count)
    low = random.integers(0, 20, (count, 3)).astype("f4")
    high = low + random.integers(0, 3, (count, 3))
    is_below = (low[:, None] <= high).all(2)
    assert np.array_equal(transforms.may_touch(low, high), (is_below & is_below.T).sum(1) > 1)


def test_all_may_touch_if_there_are_too_many_pairs(monkeypatch):
    low = np.array([[0, 0, 0], [0, 0, 0], [9, 9, 9]])
    assert transforms.may_touch(low, low + 1).tolist() == [True, True, False]
    monkeypatch.setattr(transforms, "MOST_PAIRS", 0)
    assert transforms.may_touch(low, low + 1).all()
