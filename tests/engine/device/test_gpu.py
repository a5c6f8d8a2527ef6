"""CUDA, as far as it goes with no GPU; and on one, if there is one."""

import os
import re
import subprocess
import sys

import numpy as np
import pytest

from cardioid.engine import Scene, SceneError, Session
from cardioid.engine.build.room import needs_room
from cardioid.engine.device import ROOMY, Feature, Record, dtype_of, gpu
from cardioid.engine.device.features import feature_bits
from cardioid.engine.device.memory import alignment_of
from cardioid.engine.device.ptx import _for_gpu, load_ptx
from cardioid.engine.kernel.integrators.data import render_data
from cardioid.engine.render.compilation import ON_DEVICE
from cardioid.engine.render.outliers import REACH
from cardioid.engine.render.trial import trial_scene
from tests.engine.device.simulated_gpu import scene
from tests.engine.helpers import blocks, develop, kernel_scene_of, looking

needs_cuda = pytest.mark.skipif(gpu.cuda.implementation != "NVIDIA", reason="numba-cuda is not installed")
kernels = pytest.mark.parametrize(
    "entry", [*ON_DEVICE, render_data], ids=lambda entry: entry.function.__name__
)


@pytest.mark.parametrize("name", ["hypotf", '"_hypotf"', "numba_hypotf", "llvm.hypot.f32"])
def test_each_spelling_of_a_function_reaches_libdevice(name):
    module = _for_gpu(f"declare float @{name}(float, float)")
    assert [function.name for function in module.functions] == ["__nv_hypotf"]


@needs_cuda
@pytest.mark.long
@kernels
def test_a_thread_needs_at_most_168_registers_and_4_kb(entry):
    """In the trial's scene, of glass, mist, a texture and caustics."""
    from tools.assemble import assemble

    kernel_scene = kernel_scene_of(trial_scene())
    needs = assemble(entry, kernel_scene["features"] | ROOMY * needs_room(kernel_scene))
    assert 0 < needs.registers <= 168 and needs.local_bytes <= 4096


@needs_cuda
@pytest.mark.long
@kernels
def test_a_kernel_assembles_with_every_feature(entry):
    from tools.assemble import assemble

    assert assemble(entry, feature_bits(Feature.every) | ROOMY).registers > 0


@needs_cuda
@kernels
def test_float64_serves_only_the_sine_of_a_huge_angle(entry):
    """libdevice reduces angles above 105,615 by one product with π / 2 ** 64."""
    lines = re.findall(r".*\.f64.*", load_ptx(entry))
    assert len(lines) == 3 * sum("0d3BF921FB54442D19" in line for line in lines)


@needs_cuda
@kernels
def test_the_assembler_may_not_fuse_products(entry):
    """It would, where an instruction names no rounding; and rays would slip between triangles."""
    assert not re.search(r"\b(mul|add|sub)(\.ftz)?\.f32", load_ptx(entry))


def test_vectors_in_records_are_aligned():
    vectors = [
        (offset, record.dtype().itemsize)
        for record in Record.__subclasses__()
        for kind, offset in dtype_of(record).fields.values()
        if kind.base == "f4" and kind.shape[-1:] in ((3,), (4,), (8,)) and alignment_of(record) > 8
    ]
    assert len(vectors) > 50 and not (np.array(vectors) % 16).any()


@pytest.fixture(scope="module", params=["as for a CPU", pytest.param("as for a GPU", marks=pytest.mark.long)])
def simulated(tmp_path_factory, request):
    target = tmp_path_factory.mktemp("simulated") / "results.npz"
    command = [sys.executable, "-m", "tests.engine.device.simulated_gpu", target, request.param]
    subprocess.run(command, env=os.environ | {"NUMBA_ENABLE_CUDASIM": "1"}, check=True, timeout=300)
    return np.load(target)


@needs_cuda
@pytest.mark.parametrize("name", ["buckets", "items", "splats", "colour", "albedo", "normal", "depth"])
def test_the_simulator_matches_the_cpu(simulated, name):
    assert simulated[f"CPU {name}"].any()
    assert np.array_equal(simulated[f"CUDA {name}"], simulated[f"CPU {name}"])


@needs_cuda
def test_the_scene_stays_on_the_device_and_a_film_does_not(simulated):
    assert (simulated["scene uploads"], simulated["films kept"]) == (1, 0)


@needs_cuda
def test_a_pass_is_eight_launches_and_one_wait(simulated):
    sort = ["find_buckets", "count_buckets", "sum_blocks", "start_buckets", "fill_buckets"]
    assert list(simulated["log"][-9:]) == [
        "trace_light_paths",
        *sort,
        "render_pixels",
        "share_samples",
        "wait",
    ]


@needs_cuda
def test_showing_some_rows_downloads_only_those_and_their_margin(simulated):
    rows, means, splats = 2 + REACH, 16 * 16, 16 * 24
    assert rows < 16 and list(simulated["downloads"]) == [rows * means, rows * splats]


@pytest.mark.skipif(gpu.why_no_gpu() is None, reason="there is a GPU")
@pytest.mark.parametrize(
    ("is_installed", "words"), [pytest.param(True, "NVIDIA GPU", marks=needs_cuda), (False, "numba-cuda")]
)
def test_cuda_without_its_means_says_what_is_missing(monkeypatch, is_installed, words):
    if not is_installed:
        monkeypatch.setattr(gpu.cuda, "implementation", "Built-in")
    with pytest.raises(SceneError, match=words):
        develop(Session(Scene()), looking((0, 0, 1)), device="CUDA")


@pytest.mark.skipif(gpu.why_no_gpu() is not None, reason="there is no GPU")
def test_a_gpu_matches_the_cpu():
    session, camera = Session(scene()), looking((0, -4, 3), (0, 0, 0.4), 40, 64)
    on_cpu, on_gpu = (blocks(develop(session, camera, device=name), 4) for name in ("CPU", "CUDA"))
    assert on_gpu == pytest.approx(on_cpu, rel=0.02, abs=0.002)
