"""Sums that pass 32 bits, which is all that numpy 1's default integer has on Windows."""

import numpy as np
import pytest

from cardioid.engine import SceneError, check_pixels
from cardioid.engine.build.lights.casters import _group_starts


@pytest.mark.parametrize(("lamps", "starts"), [(1, [0, 1]), (24, [*range(16), 16, 17, 19, 23, 24])])
def test_the_groups_of_lamps_rise_to_their_count(lamps, starts):
    assert _group_starts(lamps, 1).tolist() == starts


def test_a_size_does_not_wrap_round_to_a_small_one():
    with pytest.raises(SceneError, match="pixels"):
        check_pixels(*np.array([65536, 65537], "i4"))
