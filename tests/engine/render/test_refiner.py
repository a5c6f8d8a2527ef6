"""The viewport's picture refines on its own thread, and always follows the latest request.

Nothing here is timed: each test waits for a state, or holds the thread at a known point.
"""

import threading
from dataclasses import replace

import numpy as np
import pytest

from cardioid.engine import Refiner, Scene, Session, Settings, World
from cardioid.engine.render import refiner as module
from tests.engine.helpers import develop, grey, looking, matte, sphere

PATIENCE_SECONDS = 300  # the first render may have to compile the kernels
SMALL = looking((0, -4, 0))
LARGE = looking((0, -4, 0), pixels=160)  # more pixels than the coarse picture may have


class RecordingRefiner(Refiner):
    """Keeps every state, since the thread may replace one before a test could read it."""

    def __init__(self):
        self.states, self._changed = [], threading.Condition()
        earlier = set(threading.enumerate())
        super().__init__()
        (self.thread,) = set(threading.enumerate()) - earlier

    @property
    def state(self):
        return self.states[-1]

    @state.setter
    def state(self, state):
        with self._changed:
            self.states.append(state)
            self._changed.notify_all()

    def finished(self):
        with self._changed:
            assert self._changed.wait_for(lambda: self.state.is_final, PATIENCE_SECONDS)
            return self.state

    def pictures(self):
        return [state for state in self.states if state.pixels is not None]


class HeldDenoiser:
    """Holds the refiner's thread until it is released."""

    def __init__(self):
        self.is_reached, self.is_released, self.was_wanted = threading.Event(), threading.Event(), []

    def __call__(self, layers, is_wanted):
        self.is_reached.set()
        assert self.is_released.wait(PATIENCE_SECONDS)
        self.was_wanted.append(is_wanted())


@pytest.fixture
def refiner():
    made = RecordingRefiner()
    yield made
    made.close()
    made.thread.join(PATIENCE_SECONDS)


def ball_session():
    return Session(Scene(objects=[sphere((0.4, 0, 0.3), 0.6, matte(0.2))], world=World(grey(1.0))))


def settings(samples, **others):
    return Settings(samples=samples, filter_width=None, **others)


def held(refiner, samples=4):
    denoiser = HeldDenoiser()
    refiner.start(ball_session(), SMALL, settings(samples), denoiser)
    assert denoiser.is_reached.wait(PATIENCE_SECONDS)
    return denoiser


@pytest.mark.parametrize("border", [None, (30, 20, 130, 120)])
def test_a_coarse_picture_of_the_same_view_comes_before_the_full_one(refiner, border):
    camera = replace(LARGE, border=border)
    refiner.start(ball_session(), camera, settings(2))
    last, first = refiner.finished(), refiner.pictures()[0]
    assert (last.status, first.is_final) == ("Rendering done", False)
    assert first.camera is last.camera is camera
    np.testing.assert_array_equal(last.pixels, develop(ball_session(), camera, samples=2))
    assert len(first.pixels) < len(last.pixels)
    assert first.pixels[..., 0].size == pytest.approx(module.COARSE_PIXELS, rel=0.02)  # sides are rounded

    def ball_centre(pixels):
        """In shares of the picture's height and width."""
        return (np.argwhere(pixels[..., 1] < 0.6).mean(0) + 0.5) / pixels.shape[:2]

    np.testing.assert_allclose(
        ball_centre(first.pixels), ball_centre(last.pixels), atol=1 / len(first.pixels)
    )


def test_a_slow_sketch_gets_a_coarser_one_before_it_until_it_is_quick_again(refiner, monkeypatch):
    def sketch_shares(seconds):
        monkeypatch.setattr(module, "SKETCH_SECONDS", seconds)
        camera = replace(LARGE)
        refiner.start(ball_session(), camera, settings(1))
        refiner.finished()
        sizes = dict.fromkeys(
            state.pixels[..., 0].size for state in refiner.pictures() if state.camera is camera
        )
        return [size / module.COARSE_PIXELS for size in sizes][:-1]

    assert sketch_shares(1e-9) == pytest.approx([1], rel=0.03)
    assert sketch_shares(1e9) == pytest.approx([1 / 8, 1], rel=0.03)
    assert sketch_shares(1e9) == pytest.approx([1], rel=0.03)


def test_the_latest_request_wins(refiner):
    denoiser = held(refiner, samples=64)
    skipped, latest = looking((4, 0, 0)), looking((0, 4, 0))
    refiner.start(ball_session(), skipped, settings(2))
    refiner.start(ball_session(), latest, settings(2))
    denoiser.is_released.set()
    last = refiner.finished()
    assert denoiser.was_wanted == [False]
    assert last.camera is latest and not any(state.camera is skipped for state in refiner.states)
    assert [state for state in refiner.pictures() if state.is_final] == [last]
    np.testing.assert_array_equal(last.pixels, develop(ball_session(), latest, samples=2))


def broken_denoiser(layers, is_wanted):
    raise ValueError("no weights")


@pytest.mark.parametrize(
    ("samples", "denoise", "status"),
    [(0, None, "The samples must number"), (1, broken_denoiser, "Cardioid failed: ValueError('no weights')")],
)
def test_an_error_becomes_a_status_and_the_next_request_works(refiner, samples, denoise, status):
    session = ball_session()
    refiner.start(session, SMALL, settings(samples), denoise)
    assert refiner.finished().status.startswith(status)
    refiner.start(session, SMALL, settings(2))
    assert refiner.finished().status == "Rendering done"
    np.testing.assert_array_equal(refiner.state.pixels, develop(session, SMALL, samples=2))


@pytest.mark.parametrize(("samples", "expected"), [(2, [2]), (16, [4, 16]), (70, [4, 16, 64, 70])])
def test_the_denoiser_runs_as_the_samples_grow_fourfold_and_at_the_end(refiner, samples, expected):
    session, steps, calls = ball_session(), [], []

    class WatchedSession:
        def render(self, camera, settings):
            for progress in session.render(camera, settings):
                steps.append(progress)
                yield progress

    def denoise(layers, is_wanted):
        calls.append(steps[-1].samples)
        assert is_wanted() and {"albedo", "guide"} <= layers.keys()
        return np.full_like(layers["colour"], -calls[-1])

    refiner.start(WatchedSession(), SMALL, settings(samples, has_guides=True), denoise)
    assert refiner.finished().status == "Rendering done"
    assert calls == expected
    assert (refiner.state.pixels == -samples).all()


def test_closing_ends_an_idle_thread(refiner):
    refiner.close()
    refiner.thread.join(PATIENCE_SECONDS)
    assert not refiner.thread.is_alive()


def test_closing_ends_a_render_under_way(refiner):
    denoiser = held(refiner, samples=64)
    refiner.close()
    denoiser.is_released.set()
    refiner.thread.join(PATIENCE_SECONDS)
    assert not refiner.thread.is_alive() and denoiser.was_wanted == [False]
