"""Each sampler draws from the density that it reports, by Pearson's chi-square test."""

import numpy as np
import pytest
from scipy.integrate import cumulative_trapezoid
from scipy.stats import chi2

from cardioid.engine import Area, Bulb, Field, Material, Medium, Scene, Sun, World
from cardioid.engine.build.camera import build_camera
from cardioid.engine.device import Float4, Resident, Table, Vec3, Word4, entry
from cardioid.engine.kernel.camera.lens import filter_offset, filter_weight, point_on_lens
from cardioid.engine.kernel.camera.records import Camera
from cardioid.engine.kernel.features import FIELDS, RARE_LOBES
from cardioid.engine.kernel.geometry.surface import Surface
from cardioid.engine.kernel.lights.lamps import intersect_lamp, sample_lamp
from cardioid.engine.kernel.lights.light_tree import lamp_probability, select_lamp
from cardioid.engine.kernel.lights.sky import sample_sky, sky_pdf
from cardioid.engine.kernel.materials.bsdf import Bsdf, evaluate_lobe, sample_bsdf
from cardioid.engine.kernel.materials.rare import finish_rare
from cardioid.engine.kernel.materials.records import Layer, Lobe, LobeKind
from cardioid.engine.kernel.maths import arctan2, mean
from cardioid.engine.kernel.media.fields import Collision, next_collision, start_tracking
from cardioid.engine.kernel.media.free_flight import sample_equiangular_mix
from cardioid.engine.kernel.media.phase import evaluate_phase, sample_phase
from cardioid.engine.kernel.media.stack import MediumStack, find_stack
from cardioid.engine.kernel.sampler import Sampler, next_4d, sobol_table, start_sampler
from cardioid.engine.kernel.scene import KernelScene
from cardioid.engine.scene.expressions import Op, apply, dot
from tests.engine.helpers import WHITE, kernel_scene_of, looking, placed, sunny, thing
from tools.shapes import box, panel

COUNT = 200_000
BINS, FINER = 20, 80  # a side of the histogram, and the steps that integrate a side of a bin


def uniforms():
    return np.random.default_rng(1).random((COUNT, 4), "f4")


def assert_fits(observed, expected):
    """Thin bins are pooled, with the samples that failed."""
    is_full = expected >= 10
    assert is_full.sum() >= 4
    observed, expected = observed[is_full], expected[is_full]
    statistic = ((observed - expected) ** 2 / expected).sum()
    statistic += (observed.sum() - expected.sum()) ** 2 / max(COUNT - expected.sum(), 10)
    assert chi2.sf(statistic, len(expected) + 1) > 1e-3


def assert_directions_fit(run, *arguments):
    """`run` turns uniforms into directions, or into zeros; and writes each direction's density in `w`."""
    drawn = uniforms()
    run(*arguments, drawn, len(drawn), 1)
    x, y, z, _ = drawn[drawn[:, :3].any(1)].T
    observed = np.histogram2d(
        np.arctan2(np.hypot(x, y), z), np.arctan2(y, x), BINS, [(0, np.pi), (-np.pi, np.pi)]
    )[0]
    shares = (np.arange(BINS * FINER) + 0.5) / (BINS * FINER)
    polar, turn = np.meshgrid(np.pi * shares, np.pi * (2 * shares - 1), indexing="ij")
    radius, z = np.sin(polar), np.cos(polar)
    grid = np.stack([radius * np.cos(turn), radius * np.sin(turn), z, 0 * z], -1).astype("f4")
    run(*arguments, grid.reshape(-1, 4), z.size, 0)
    density = (grid[..., 3] * radius).reshape(BINS, FINER, BINS, FINER).mean((1, 3), "f8")
    assert_fits(observed, density * 2 * np.pi**2 / BINS**2 * COUNT)


def assert_numbers_fit(values, densities):
    """The samples lie close enough to integrate their own densities."""
    order = np.argsort(values)
    cumulative = cumulative_trapezoid(densities[order], values[order].astype("f8"))
    assert_fits(
        np.full(40, COUNT / 40), np.diff(cumulative[COUNT // 40 - 2 :: COUNT // 40], prepend=0) * COUNT
    )


@entry
def run_bsdf(bsdf: Bsdf, rows: Table[Float4], count: int, is_drawing: int) -> None:
    for index in range(count):
        row = rows[index]
        if is_drawing:
            bsdf_sample = sample_bsdf(bsdf, row)
            way = bsdf_sample.direction if mean(bsdf_sample.weight) > 0.0 else Vec3(0.0)
            rows[index] = Float4(way.x, way.y, way.z, 0.0)
        else:
            density = 0.0
            for lobe in range(bsdf.count):
                value, pdf_solid = evaluate_lobe(bsdf, bsdf.lobes[lobe], Vec3(row.x, row.y, row.z))
                density += pdf_solid if mean(value) > 0.0 else 0.0  # a sample that is black has failed
            rows[index] = Float4(density)


@pytest.mark.parametrize("degrees", [0, 40, 80])
@pytest.mark.parametrize(
    "lobes",
    [
        [(LobeKind.DIFFUSE, 1, 1)],
        [(LobeKind.METAL, 0.15, 1)],
        [(LobeKind.METAL, 1, 1)],
        [(LobeKind.PANE, 0.3, 1)],
        [(LobeKind.GLASS, 0.3, 1.5)],
        [(LobeKind.GLASS, 0.3, 1 / 1.5)],
        [(LobeKind.GLASS, 0.9, 2.4)],
        [(LobeKind.DIFFUSE, 1, 1), (LobeKind.METAL, 0.4, 1), (LobeKind.GLASS, 0.5, 1.33)],
    ],
)
def test_lobes(lobes, degrees):
    table = Bsdf.zeros(1)["lobes"][0]
    for row, (kind, alpha, eta) in zip(table, lobes, strict=False):
        row["kind"], row["alpha"], row["eta"], row["probability"] = kind, alpha, eta, 1 / len(lobes)
        row["colour"], row["second"], row["normal"] = 0.5, 0.9, (0, 0, 1)
    to_eye = (np.sin(np.radians(degrees)), 0, np.cos(np.radians(degrees)))
    bsdf = Resident(Bsdf, to_eye=to_eye, normal=(0, 0, 1), count=len(lobes), lobes=table)
    assert_directions_fit(run_bsdf, bsdf)


@entry
def run_finish(bsdf: Bsdf, layer: Layer, lobes: Table[Lobe]) -> None:
    finish_rare(bsdf, lobes[0], layer, Surface())


@pytest.mark.parametrize("degrees", [10, 65])
@pytest.mark.parametrize(
    ("kind", "shape"),
    [
        (LobeKind.METAL, (2.5, 0, 0, 0)),  # which a stretch makes brushed
        (LobeKind.GLASS, (0.5, 0, 0, 0)),
        (LobeKind.ROUGH_DIFFUSE, (0.8, 0, 0, 0)),
        (LobeKind.SHEEN, (0.3, 0, 0, 0)),
        (LobeKind.SHEEN, (0.9, 0, 0, 0)),
        (LobeKind.VELVET, (0.6, 0, 0, 0)),
        (LobeKind.TOON, (0.2 * np.pi, 0.1 * np.pi, 0, 0)),  # its edge lies between two steps of the integral
        (LobeKind.GLOSSY_TOON, (0.4, 0.3, 0, 0)),
        (LobeKind.HAIR, (0.08, 0.2, 0.04, 0.035)),
        (LobeKind.HAIR, (0.6, 0.7, 0.6, 0.1)),
        (LobeKind.HAIR_REFLECTION, (0.2, 0.8, 0.05, 0)),
        (LobeKind.HAIR_TRANSMISSION, (0.3, 0.5, 0.05, 0)),
    ],
)
def test_rare_lobes(kind, shape, degrees):
    RARE_LOBES.load()
    table = Bsdf.zeros(1)["lobes"][0]
    table["kind"], table["alpha"], table["eta"], table["probability"] = kind, 0.3, 1.55, 1
    table["colour"], table["second"], table["normal"] = 0.5, 0.4, (0, 0, 1)
    fields = dict(
        to_eye=(np.sin(np.radians(degrees)), 0, np.cos(np.radians(degrees))), normal=(0, 0, 1), count=1
    )
    run_finish(Resident(Bsdf, **fields), Resident(Layer, shape=shape, tangent=(0.6, 0.8, 0)), table)
    assert_directions_fit(run_bsdf, Resident(Bsdf, **fields, lobes=table))


@entry
def run_tracking(scene: KernelScene, rows: Table[Float4], count: int) -> None:
    """Delta tracking: the first tentative collision that proves real, or zero."""
    stack, sampler, collision, origin = MediumStack(), Sampler(), Collision(), Vec3(0.01, 0.3, 0.4)
    find_stack(scene, origin, stack)
    for index in range(count):
        start_sampler(sampler, scene.sobol, 0, index, 0)
        start_tracking(collision, sampler)
        u, rows[index] = rows[index].x, Float4(0.0)
        while next_collision(
            scene, scene.wavelengths[0], stack, origin, Vec3(1.0, 0.0, 0.0), 0.98, 1e-9, collision
        ):
            if mean(collision.kept) < u:
                rows[index] = Float4(collision.distance + origin.x)
                break


def test_collisions_in_a_field():
    FIELDS.load()
    smoke = Material("Smoke", medium=Medium(field=Field(scattering=dot(apply(Op.POSITION), (5, 0, 0)))))
    drawn, edges = uniforms(), np.linspace(0.01, 0.99, 40)
    run_tracking(kernel_scene_of(Scene([thing(box((0, 0, 0), (1, 1, 1)), smoke)])), drawn, COUNT)
    assert_fits(np.histogram(drawn[:, 0], edges)[0], -np.diff(np.exp(-2.5 * (edges**2 - 0.01**2))) * COUNT)


@entry
def run_phase(scene: KernelScene, rows: Table[Float4], count: int, is_drawing: int) -> None:
    medium = scene.volumes.media[scene.volumes.world_medium]
    for index in range(count):
        row = rows[index]
        if is_drawing:
            way = sample_phase(scene.volumes, medium, Vec3(1.0, 0.0, 0.0), row.x, row.y)
            rows[index] = Float4(way.x, way.y, way.z, 0.0)
        else:
            rows[index] = Float4(evaluate_phase(scene.volumes, medium, scene.wavelengths[0], row.x)[1])


@pytest.mark.parametrize("kind", [{}, {"anisotropy": 0.8}, {"anisotropy": -0.5}, {"drop_radius": 3e-4}])
def test_phase_functions(kind):
    assert_directions_fit(
        run_phase, kernel_scene_of(Scene(world=World(medium=Medium(scattering=WHITE, **kind))))
    )


@entry
def run_lamp(scene: KernelScene, rows: Table[Float4], count: int, is_drawing: int) -> None:
    lamp = scene.lamps.lamps[0]
    for index in range(count):
        row = rows[index]
        if is_drawing:
            light_sample = sample_lamp(scene, lamp, Vec3(0.0), row, Surface())
            way = light_sample.to_light if light_sample.strength > 0.0 else Vec3(0.0)
            rows[index] = Float4(way.x, way.y, way.z, light_sample.pdf_solid)
        else:
            light_sample = intersect_lamp(lamp, Vec3(0.0), Vec3(row.x, row.y, row.z))
            rows[index] = Float4(light_sample.pdf_solid if light_sample.strength > 0.0 else 0.0)


ABOVE = dict(name="Lamp", transform=placed((0.3, 0.2, 1), (0, 0.2, 0)), power=WHITE)


@pytest.mark.parametrize(
    "lamp",
    [
        Bulb(**ABOVE, radius=0.6),
        Bulb(**ABOVE, radius=2),
        Area(**ABOVE, size=(2, 1)),
        Area(**ABOVE, size=(1, 2), is_round=True),
        Area(**ABOVE, size=(2, 1), spread=1.0),
        Sun(**ABOVE, angle=1.2),
    ],
)
def test_lamps(lamp):
    assert_directions_fit(run_lamp, kernel_scene_of(Scene(lamps=[lamp])))


@entry
def run_sky(scene: KernelScene, rows: Table[Float4], count: int, is_drawing: int) -> None:
    for index in range(count):
        row = rows[index]
        if is_drawing:
            way, _ = sample_sky(scene.lamps.sky_map, row.x, row.y)
            rows[index] = Float4(way.x, way.y, way.z, 0.0)
        else:
            rows[index] = Float4(sky_pdf(scene.lamps.sky_map, Vec3(row.x, row.y, row.z)))


def test_the_sky():
    assert_directions_fit(run_sky, kernel_scene_of(Scene(world=sunny((1, -2, 0.5), 0.8, 3))))


@pytest.mark.parametrize("way", [(1, -2, 0.5), (0.3, 1, 1), (-1, 0.2, 3)])
def test_no_part_of_a_small_sun_is_drawn_so_seldom_that_it_makes_fireflies(way):
    radius, (u, v, _, _) = np.radians(0.3), uniforms().T
    kernel_scene = kernel_scene_of(Scene(world=sunny(way, np.cos(radius), 1e6)))
    aside = 0.99 * radius * np.sqrt(u) * np.exp(2j * np.pi * v)
    rows = np.zeros((COUNT, 4), "f4")
    rows[:, :3] = np.stack([aside.real, aside.imag, np.cos(abs(aside))], 1) @ placed(way)[:3, :3].T
    run_sky(kernel_scene, rows, COUNT, 0)
    weights = 1 / (rows[:, 0] * np.pi * radius**2)  # all one, if the disc were drawn exactly
    assert weights.mean() < 1.6 and weights.max() < 30


def test_a_glowing_mesh_is_sampled_by_area_however_it_is_stretched():
    points, triangles = panel((0, 0, 1), (1, 0, 0), (0, 1, 0), 4)
    surface_emission = Material("Glow", emission=WHITE)
    stretched = thing((points**2, triangles), surface_emission, transforms=np.diag([3.0, 0.5, 1, 1])[None])
    drawn = uniforms()
    run_lamp(kernel_scene_of(Scene([stretched])), drawn, COUNT, 1)
    x, y, z, pdf_solid = drawn.T
    assert_fits(np.histogram2d(x / z, y / z, 10, ((0, 3), (0, 0.5)))[0], np.full((10, 10), COUNT / 100))
    assert pdf_solid * z**3 == pytest.approx(1 / 1.5, rel=1e-3)


@entry
def run_choice(scene: KernelScene, rows: Table[Float4], count: int) -> None:
    for index in range(count):
        lamp, probability = select_lamp(scene.lamps, False, Vec3(0.0), Vec3(0.0), 0.0, rows[index].x)
        again = lamp_probability(scene.lamps, scene.lamps.lamps[lamp], Vec3(0.0))
        rows[index] = Float4(lamp, probability, again, 0.0)


def test_the_choice_of_lamp():
    random = np.random.default_rng(2)
    lamps = [
        Bulb(name="Lamp", transform=placed(at), power=(1 + at[0] ** 2,) * 3)
        for at in random.normal(size=(90, 3))
    ]
    drawn = uniforms()
    run_choice(kernel_scene_of(Scene(lamps=lamps)), drawn, COUNT)
    _, firsts, observed = np.unique(drawn[:, 0], return_index=True, return_counts=True)
    assert len(observed) == len(lamps)
    assert_fits(observed, drawn[firsts, 1] * COUNT)
    np.testing.assert_allclose(drawn[:, 1], drawn[:, 2], rtol=1e-5)


@entry
def run_distance(extinction: float, rows: Table[Float4], count: int) -> None:
    for index in range(count):
        ahead, focus = Vec3(1.0, 0.0, 0.0), Vec3(2.0, 0.1, 0.0)
        distance, density = sample_equiangular_mix(
            Vec3(0.0), ahead, 5.0, extinction, focus, True, rows[index].x
        )
        rows[index] = Float4(distance, density, 0.0, 0.0)


@pytest.mark.parametrize("extinction", [0.001, 1.0])
def test_distances_towards_a_lamp(extinction):
    drawn = uniforms()
    run_distance(extinction, drawn, COUNT)
    assert_numbers_fit(drawn[:, 0], drawn[:, 1])


@entry
def run_camera(camera: Camera, rows: Table[Float4], count: int) -> None:
    for index in range(count):
        offset = filter_offset(camera, rows[index].x)
        lens = point_on_lens(camera, rows[index].z, rows[index].w)
        rows[index] = Float4(offset, filter_weight(camera, offset), lens.x, lens.y)


@pytest.mark.parametrize("width", [None, 1.5, 4.0])
def test_the_pixel_filter(width):
    drawn = uniforms()
    run_camera(build_camera(looking((0, 0, 1)), width), drawn, COUNT)
    assert_numbers_fit(drawn[:, 0], drawn[:, 1])


@pytest.mark.parametrize(("blades", "area"), [(0, np.pi), (4, 2), (6, 1.5 * 3**0.5)])
def test_the_lens(blades, area):
    drawn = uniforms()
    run_camera(build_camera(looking((0, 0, 1), aperture=(1, 1), blades=blades), None), drawn, COUNT)
    observed = np.histogram2d(*drawn[:, 2:].T, 10, [(-0.5, 0.5)] * 2)[0]
    assert_fits(observed, np.full((10, 10), COUNT / 100 / area))


@entry
def run_sobol(sobol: Table[Word4], rows: Table[Float4], count: int, skipped: int) -> None:
    sampler = Sampler()
    for index in range(count):
        start_sampler(sampler, sobol, 3, 17, index)
        for _ in range(skipped + 1):
            rows[index] = next_4d(sampler)


@pytest.mark.parametrize("skipped", [0, 1, 50])
def test_each_draw_is_stratified(skipped):
    rows = np.zeros((256, 4), "f4")
    run_sobol(sobol_table(), rows, 256, skipped)
    for column in rows.T:
        assert (np.histogram(column, 256, (0, 1))[0] == 1).all()
    for across in (2, 16, 64):
        assert (np.histogram2d(*rows[:, :2].T, (across, 256 // across), [(0, 1)] * 2)[0] == 1).all()


def test_draws_are_independent():
    first, second = np.zeros((2, COUNT, 4), "f4")
    run_sobol(sobol_table(), first, COUNT, 0)
    run_sobol(sobol_table(), second, COUNT, 1)
    assert_fits(np.histogram2d(first[:, 0], second[:, 0], 20)[0], np.full((20, 20), COUNT / 400))


@entry
def angles_of(points: Table[Float4], angles: Table[float], count: int) -> None:
    for index in range(count):
        angles[index] = arctan2(points[index].y, points[index].x)


def test_the_arctangent_is_as_good_as_float32_allows():
    points, angles = (
        (uniforms() - 0.5) * np.logspace(-9, 9, COUNT, dtype="f4")[:, None],
        np.zeros(COUNT, "f4"),
    )
    points[:5, :2] = (0, 0), (1, 0), (0, 1), (-1, 0), (0, -1)
    angles_of(points, angles, COUNT)
    np.testing.assert_allclose(angles, np.arctan2(*points.T[1::-1].astype("f8")), 3e-7)
