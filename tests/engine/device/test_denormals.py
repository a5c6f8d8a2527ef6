import numpy as np
import pytest

from cardioid.engine.device import Table, entry
from cardioid.engine.device.denormals import IS_X86


@entry
def square(values: Table[float]) -> None:
    values[0] *= values[0]


@pytest.mark.skipif(not IS_X86, reason="other processors are as fast with denormals")
def test_kernels_flush_denormals_and_leave_the_callers_mode_alone():
    values = np.array([1e-20], "f4")
    square(values)
    assert values[0] == 0
    assert np.float32(1e-20) ** 2 > 0
