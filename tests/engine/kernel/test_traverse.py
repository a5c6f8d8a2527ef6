"""The hierarchy finds what testing every triangle finds."""

import numpy as np
import pytest

from cardioid.engine import Scene
from cardioid.engine.device import Table, Vec3, entry
from cardioid.engine.kernel.geometry.bvh_build import most_nodes
from cardioid.engine.kernel.geometry.records import Geometry
from cardioid.engine.kernel.geometry.traverse import Hit, any_hit, nearest_hit
from cardioid.engine.kernel.rays import CAMERA_RAY
from tests.engine.helpers import kernel_scene_of, matte, thing
from tools.shapes import ball, unit

REACH = 1e6


@entry
def trace(geometry: Geometry, rays: Table[Vec3], count: int, found: Table[Vec3]) -> None:
    hit = Hit()
    for index in range(count):
        origin, direction = rays[2 * index], rays[2 * index + 1]
        is_blocked = any_hit(geometry, origin, direction, 1e6, CAMERA_RAY, hit)
        nearest_hit(geometry, origin, direction, 1e6, CAMERA_RAY, hit)
        found[index] = Vec3(hit.distance, 1.0 if is_blocked else 0.0, 0.0)


def distances(objects, origins, directions):
    rays = np.stack(np.broadcast_arrays(origins, directions), 1).reshape(-1, 3).astype("f4")
    found = np.zeros((len(directions), 3), "f4")
    trace(kernel_scene_of(Scene(objects))["geometry"], rays, len(found), found)
    assert ((found[:, 0] < REACH) == found[:, 1]).all()
    return found[:, 0]


def brute_force(corners, origins, directions):
    """Cramer's rule in double precision, for every pair of a ray and a triangle."""
    first, second = corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0]
    normals, offsets = np.cross(first, second), origins[:, None] - corners[:, 0]
    turned = np.cross(offsets, directions[:, None])
    with np.errstate(all="ignore"):
        scale = -1 / (directions @ normals.T)
        u, v, t = (
            (a * b).sum(-1) * scale for a, b in ((turned, second), (turned, -first), (offsets, normals))
        )
        return np.where((u >= 0) & (v >= 0) & (u + v <= 1) & (t > 0), t, REACH).min(1)


@pytest.mark.parametrize(
    ("triangles", "copies"), [(1, 1), (9, 1), (2000, 1), (21_000, 1), (1, 300), (100, 20)]
)
def test_random_triangles_and_instances(triangles, copies):
    random = np.random.default_rng(triangles + copies)
    sizes = random.lognormal(-0.3 * np.log(triangles), 0.7, (triangles, 1, 1))
    corners = random.normal(size=(triangles, 1, 3)) + sizes * random.normal(size=(triangles, 3, 3))
    transforms = np.tile(np.eye(4), (copies, 1, 1))
    transforms[:, :3] += 0.6 * random.normal(size=(copies, 3, 4))  # sheared, and some mirrored
    placed = np.einsum("nij,tcj->ntci", transforms[:, :3, :3], corners) + transforms[:, None, None, :3, 3]
    placed = placed.reshape(-1, 3, 3)
    origins = random.normal(size=(600, 3)) * 2
    directions = unit(random.choice(placed.mean(1), 600) + random.normal(size=(600, 3)) * 0.3 - origins)
    directions[:60] = np.eye(3)[random.integers(3, size=60)]
    soup = corners.reshape(-1, 3), np.arange(3 * triangles).reshape(-1, 3)
    expected = brute_force(placed, origins, directions)
    assert 20 < (expected < REACH).sum() < 600
    found = distances([thing(soup, matte(0.5), transforms=transforms)], origins, directions)
    np.testing.assert_allclose(found, expected, rtol=1e-3, atol=1e-4)


@pytest.mark.parametrize(("centre", "radius"), [(0, 1), (0, 1e-4), (300, 1), (0, 1e4)])
def test_no_ray_slips_through_an_edge_or_a_vertex(centre, radius):
    points, triangles = ball([centre] * 3, radius, 20)
    targets = np.vstack([points, (points[triangles[:, 0]] + points[triangles[:, 1]]) / 2])
    for origin in centre + radius * np.array([(0, 0, 0), (0.3, -0.2, 0.1)]):
        assert (
            distances([thing((points, triangles), matte(0.5))], origin, unit(targets - origin)).max()
            < 2 * radius
        )


@pytest.mark.parametrize("copies", [1, 30])
def test_a_ray_of_any_values_ends(copies):
    """Such a ray may pass the test of every box, even of the unused lanes of a node."""
    random = np.random.default_rng(0)
    transforms = np.tile(np.eye(4), (copies, 1, 1))
    transforms[:, :3, 3] = random.normal(size=(copies, 3))
    geometry = kernel_scene_of(Scene([thing(ball((0, 0, 0), 1, 5), matte(0.5), transforms=transforms)]))[
        "geometry"
    ]
    rays = random.choice([0, 0.5, 1e-40, 1e22, 3e38, np.inf, np.nan], (40_000, 3)) * random.choice(
        [-1, 1], (40_000, 3)
    )
    found = np.zeros((20_000, 3), "f4")
    trace(geometry, rays.astype("f4"), len(found), found)
    assert (found[:, 0] <= REACH).all() and (found[np.isnan(rays[1::2]).all(1), 0] == REACH).all()


def test_many_triangles_in_one_place():
    stack = np.array([(-1, -1, 0), (1, -1, 0), (0, 1, 0.0)]), np.tile([0, 1, 2], (5000, 1))
    assert distances([thing(stack, matte(0.5))], [(0, 0, 2)], [(0, 0, -1)]) == pytest.approx([2])


@pytest.mark.parametrize("count", [9, 56, 57, 200])
def test_the_table_of_nodes_holds_the_most_lopsided_tree(count):
    sizes = np.geomspace(1e-6, 1e6, count)[:, None, None]
    corners = sizes * np.array([(1, 0, 0), (1.1, 0, 0), (1, 0.1, 0.1)])
    soup = corners.reshape(-1, 3), np.arange(3 * count).reshape(-1, 3)
    (shape,) = kernel_scene_of(Scene([thing(soup, matte(0.5))]))["geometry"]["shapes"].residents
    assert shape["nodes"]["children"].max(initial=0) == len(shape["nodes"]) - 1 < most_nodes(count, 8)


def test_branches_share_out_a_cube_of_triangles_despite_a_stray_one():
    corners = np.random.default_rng(0).uniform(size=(10_000, 1, 3)) + 0.01 * np.eye(3)
    corners[1] += 1000
    soup = corners.reshape(-1, 3), np.arange(30_000).reshape(-1, 3)
    (shape,) = kernel_scene_of(Scene([thing(soup, matte(0.5))]))["geometry"]["shapes"].residents
    planes = shape["nodes"]["planes"][0]
    assert (planes[1::2] - planes[0::2]).prod(0).sum() == pytest.approx(1, abs=0.1)
