"""Steadied caustics lose their flicker, and keep their light, their features and their motion."""

import threading

import numpy as np
import pytest

from cardioid.engine import Bulb, Scene, Session, Settings, Store
from cardioid.engine.jobs.steadying.history import History, history_of, steadied, steadied_parts
from cardioid.engine.jobs.steadying.pyramid import BAND_GAINS, BLUR_GAIN, blurred, reduced
from cardioid.engine.render.aovs import CAUSTIC_LAYERS, merged, shown
from cardioid.engine.render.subpixels import packed, unpacked
from tests.engine.helpers import glass, grey, looking, matte, placed, sphere, thing
from tools.shapes import level

SIDE = 128
ROWS, COLUMNS = np.mgrid[:SIDE, :SIDE]


def stripes(shift=0.0):
    return 1 + 0.8 * np.sin((COLUMNS - shift) * np.pi / 4)


def splatted(caustic, photons, seed, albedo=0.5):
    """The layers of a floor that has only this caustic, from so many photons a pixel for each unit of it."""
    light = (np.random.default_rng(seed).poisson(caustic * photons) / photons).astype("f4")[..., None]
    return {
        "colour": np.dstack([light] * 3 + [np.ones_like(light)]),
        "caustic_light": light.repeat(3, 2),
        "caustic_variance": 3 * light / np.float32(photons),
        "albedo": np.broadcast_to(np.float32(albedo), (*light.shape[:2], 3)),
        "guide": np.zeros((*light.shape[:2], 3), "f4"),
    }


def shown_in_turn(frames, history=None):
    history = history or History()
    return [steadied("subject", each, history)["colour"][..., 1] for each in frames]


def rms(values):
    return np.sqrt(np.mean(np.square(values, dtype="f8")))


def test_the_gains_are_those_of_white_noise():
    noise = np.random.default_rng(0).normal(size=(1024, 1024, 1))
    assert blurred(noise, 3).var() * 4**3 == pytest.approx(BLUR_GAIN, rel=0.06)
    for index, gain in enumerate(BAND_GAINS):
        assert (noise - blurred(noise, 1)).var() * 4**index == pytest.approx(gain, rel=0.06)
        noise = reduced(noise)


def test_a_sparse_caustic_is_smoothed_and_keeps_its_light_and_texture():
    albedo = np.where((ROWS // 2 + COLUMNS // 2) % 2, 0.8, 0.2)
    truth, layers = albedo, splatted(albedo, 0.5, 0, albedo[..., None])
    (smooth,) = shown_in_turn([layers])
    assert smooth.mean() == pytest.approx(layers["colour"][..., 1].mean(), rel=0.01)
    assert rms(smooth - truth) < 0.1 * rms(layers["colour"][..., 1] - truth)


@pytest.mark.parametrize(
    "shape",
    [np.hypot(ROWS - 60, COLUMNS - 60) < 4, np.hypot(ROWS, COLUMNS) < 10, COLUMNS == 70, COLUMNS < 61],
    ids=["disc", "corner", "line", "half"],
)
def test_a_sparse_caustic_on_black_keeps_its_light(shape):
    """The disc has 15 photons, and gains 4% where the ripples round it are clipped at black."""
    frames = [splatted(1.0 * shape, 0.3, seed) for seed in range(8)]
    smooth = sum(shown_in_turn([each])[0].sum() for each in frames)
    assert smooth == pytest.approx(sum(each["colour"][..., 1].sum() for each in frames), rel=0.05)


def test_subpixels_share_a_smooth_caustic_by_their_albedo():
    albedo = np.where(np.arange(2 * SIDE) % 2, 0.8, 0.0)[:, None] * np.ones((2 * SIDE, 1, 3), "f4")
    layers = splatted(np.full((SIDE, SIDE), 0.4), 4, 0, 0.4)
    light = layers.pop("caustic_light")[:, :, None] * packed(albedo) / 0.4
    layers |= {"subpixel_caustics": light, "fine_albedo": albedo, "fine_colour": unpacked(light)}
    means = packed(steadied("subject", layers, None)["fine_colour"]).mean((0, 1, 3))
    assert means == pytest.approx([0, 0.8, 0, 0.8], abs=0.03)


def test_a_glint_and_a_pattern_are_left_as_they_are():
    glint = np.where((ROWS == 41) & (COLUMNS == 70), 6.0, 1.0)
    layers = splatted(glint, 16, 0)
    assert shown_in_turn([layers])[0][41, 70] == pytest.approx(layers["colour"][41, 70, 1], rel=0.03)
    layers = splatted(stripes(), 16, 0)
    assert rms(shown_in_turn([layers])[0] - layers["colour"][..., 1]) < 0.2 * rms(stripes() / 16) ** 0.5


def test_nothing_is_blurred_into_an_empty_background():
    is_floor = COLUMNS < 50
    (smooth,) = shown_in_turn([splatted(1.0 * is_floor, 0.1, 0, 0.5 * is_floor[..., None])])
    assert not smooth[~is_floor].any() and smooth[is_floor].min() > 0.5


@pytest.mark.parametrize("scale", [1e-12, 1, 1e12])
def test_a_still_caustic_keeps_its_noise_at_any_brightness(scale):
    frames = [splatted(stripes() * scale, 16 / scale, seed) for seed in range(4)]
    drawn = np.diff([each["colour"][..., 1] for each in frames], axis=0)
    assert rms(np.diff(shown_in_turn(frames), axis=0)) < 0.15 * rms(drawn)


@pytest.mark.parametrize("speed", [0.02, 0.1, 2])
def test_a_caustic_that_moves_lags_by_a_small_part_of_a_pixel(speed):
    last = shown_in_turn(splatted(stripes(speed * frame), 16, frame) for frame in range(30))[-1]
    truth, slope = stripes(speed * 29), np.gradient(stripes(speed * 29), axis=1)
    assert abs(((last - truth) * slope).sum() / (slope**2).sum()) < 0.1


@pytest.mark.parametrize("steps", [1, 30])
def test_a_caustic_that_fades_takes_its_noise_with_it(steps):
    strengths = np.geomspace(1, 0.01, steps + 1)
    frames = [splatted(stripes() * each, 4 / each, seed) for seed, each in enumerate(strengths)]
    truth = 0.01 * stripes()
    assert rms(shown_in_turn(frames)[-1] - truth) < 1.5 * rms(frames[-1]["colour"][..., 1] - truth)


def test_a_change_of_colour_leaves_none_of_the_old():
    frames = [splatted(stripes(), 1, seed) for seed in range(2)]
    for layers, tint in zip(frames, ((0, 1, 0), (0, 0, 1)), strict=True):
        layers["caustic_light"] *= tint
        layers["colour"][..., :3] *= tint
        layers["caustic_variance"] /= 3
    assert shown_in_turn(frames)[1].max() < 0.01


def test_a_noisy_frame_is_not_held_over_a_clean_one():
    frames = [splatted(stripes(), 8, 0), splatted(stripes(), 64, 1)]
    assert rms(shown_in_turn(frames)[1] - stripes()) < 1.05 * rms(frames[1]["colour"][..., 1] - stripes())


def test_a_surface_that_has_changed_shows_its_own_frame():
    frames = [splatted(stripes(), 16, 0), splatted(stripes(), 16, 1, 0.6)]
    assert shown_in_turn(frames)[1] == pytest.approx(shown_in_turn(frames[1:])[0], abs=1e-5)


@pytest.mark.parametrize("shape", [(1, 1), (1, 37), (5, 2)])
@pytest.mark.parametrize("brightness", [0, 1])
def test_the_same_frame_twice_gives_the_same_picture_at_any_size(shape, brightness):
    first, second = shown_in_turn([splatted(np.full(shape, brightness), 4, 0)] * 2)
    assert np.isfinite(first).all() and np.array_equal(first, second)


def test_a_cancelled_render_does_not_wait_for_its_steadying():
    parts, may_go_on = {"subject": splatted(stripes(), 16, 0)}, threading.Event()

    class Slow(History):
        def hold(self, *arguments):
            assert may_go_on.wait(10)
            return super().hold(*arguments)

    with pytest.raises(InterruptedError):
        steadied_parts(parts, Slow(), iter([True, True, False]).__next__)
    may_go_on.set()
    colour = steadied_parts(parts, Slow(), lambda: True)["subject"]["colour"]
    assert np.array_equal(colour[..., 1], shown_in_turn(parts.values())[0])


def test_a_history_ends_when_the_camera_or_the_seed_changes():
    store, camera = Store(), looking((1, 2, 3))
    first = history_of(store, "Shot", camera, Settings())
    assert history_of(store, "Other", camera, Settings()) is not first
    assert history_of(store, "Shot", looking((1, 2, 3)), Settings()) is first
    assert (reseeded := history_of(store, "Shot", camera, Settings(seed=1))) is not first
    assert history_of(store, "Shot", looking((1, 2, 3.01)), Settings(seed=1)) is not reseeded


def rendered(samples=16, **settings):
    """The floor is all that receives light, and the globe is out of view."""
    lamp = Bulb(name="Lamp", transform=placed((4, 0, 6)), power=grey(500.0), radius=0.4)
    scene = Scene([thing(level(9), matte(0.5)), sphere((0, 0, 0.9), 0.5, glass())], [lamp])
    settings = Settings(samples, has_guides=True, has_caustic_layers=True, has_passes=True, **settings)
    *_, last = Session(scene).render(looking((-2, 2, 1), (-0.6, 0, 0), 10, 48), settings)
    return last.film.signed_layers()


@pytest.mark.parametrize("is_supersampled", [False, True])
def test_the_film_keeps_its_caustics_and_their_variance(is_supersampled):
    first, second = (rendered(is_supersampled=is_supersampled, seed=seed) for seed in (1, 2))
    key = "subpixel_caustics" if is_supersampled else "caustic_light"
    own, other = (each[key].reshape(48, 48, -1, 3).mean(2) for each in (first, second))
    assert own.mean() == pytest.approx(first["caustics"].mean(), rel=0.02)
    assert rms(own - first["caustics"]) < 0.1 * rms(own - other)
    # Stratification leaves less than the squares say, and never more.
    assert 0.4 < ((own - other) ** 2).sum() / 2 / first["caustic_variance"].sum() < 1.1


def test_caustics_take_the_clipping_of_their_picture():
    layers = splatted(stripes(), 16, 0)
    layers["caustic_light"] = layers["caustic_light"] - 1
    layers["colour"][..., :3] = layers["caustic_light"] + 0.25
    result = shown(layers)
    assert result["colour"][..., :3] - result["caustic_light"] == pytest.approx(0.25, abs=1e-6)


def test_caustic_layers_are_dropped_when_a_range_lacks_them():
    new = rendered(4)
    old = {key: each for key, each in new.items() if key not in CAUSTIC_LAYERS}
    assert merged(new, new, 0.5)["caustic_variance"] == pytest.approx(new["caustic_variance"] / 2)
    for both in merged(old, new, 0.9), merged(new, old, 0.1):
        layers = shown(both)
        assert steadied("subject", layers, History()) is layers
