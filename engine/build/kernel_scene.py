"""From a scene's description to the `KernelScene` record."""

import functools
from typing import NamedTuple

import numpy as np

from ..data import tables
from ..device import Resident, Workers, feature_bits
from ..kernel.features import FIELDS
from ..kernel.maths import NONE
from ..kernel.sampler import sobol_table
from ..kernel.scene import KernelScene
from ..scene.description import Line, Scene
from ..scene.expressions import expr
from ..scene.values import Warn
from .features import needed_features
from .garbage import uncollected
from .geometry.instances import build_geometry
from .geometry.placements import place_objects
from .lights.casters import Casters, find_casters
from .lights.lamps import build_lamps, weigh_lamps
from .lights.links import LinkBits
from .lights.mesh_lights import gather_mesh_lights, mesh_light_names
from .lights.sky import map_sky
from .lights.survey import casting_parts, lamp_levels
from .materials import Materials
from .media.bodies import Bodies
from .media.majorants import with_majorants
from .motion import Motion
from .programs import Programs
from .spectra import Spectra
from .store import Store


class Labels(NamedTuple):
    """The names of what kernels know by number, for the passes."""

    objects: list[tuple[str, str]]  # by `Part.owner`: its own, and its asset's
    materials: list[str]
    light_groups: list[str]
    aovs: list[str]  # the keys of the outputs of AOV programs
    world_program: int


class BuiltScene(NamedTuple):
    kernel_scene: Resident
    casters: Casters | None  # None if nothing can make a caustic
    sources: list[str]  # the world, and then each lamp, as a warning names them
    labels: Labels
    motion: Motion


@uncollected()
def build_kernel_scene(scene: Scene, workers: Workers, warn: Warn, store: Store | None = None) -> BuiltScene:
    """All but the camera and the settings, which a session supplies."""
    features = needed_features(scene)
    for feature in features:
        feature.load()
    programs, bits = Programs(), LinkBits([*scene.lamps, *scene.objects], warn)
    owners = {id(each): each for item in scene.objects for each in item.materials}.values()
    aov_keys = sorted(
        {key for aovs in (scene.world.aovs, *(each.aovs for each in owners)) for key, _ in aovs}
    )
    materials = Materials(programs, aov_keys, warn)
    world_program = materials.aov_program(scene.world.aovs)
    spectra = Spectra(
        [lamp.spectrum for lamp in scene.lamps if isinstance(lamp.spectrum, Line)], scene.to_rec709
    )
    placements = place_objects(scene.objects, store, workers, warn)
    built = build_geometry(placements, materials, programs, bits, store, workers, warn)
    bodies = Bodies(placements, built, materials, scene.world, warn)
    lamps, intensities, lamp_names, lamp_keys = build_lamps(
        scene.lamps,
        gather_mesh_lights(built, *materials.emissions(), bits),
        scene.world,
        spectra,
        programs,
        bits,
        warn,
    )
    lamps["lamps"]["colour"] *= scene.exposure
    lamps.update(sky=lamps["sky"] * scene.exposure)
    volumes = bodies.resident(spectra, programs, scene.exposure)
    if (volumes["media"]["program"] != NONE).any():
        features.add(FIELDS)
    material_table, layers = materials.tables()
    may_cast, casting_programs = materials.casting()
    kernel_scene = Resident(
        KernelScene,
        geometry=built.geometry,
        materials=material_table,
        layers=layers,
        programs=programs.resident(),
        volumes=volumes,
        lamps=lamps,
        wavelengths=spectra.wavelengths(bodies.media.split_light or materials.has_films),
        spectra=spectra.table(),
        albedos=tables("albedo")["albedos"].astype("f4"),
        sobol=sobol_table(),
        has_catcher=any(item.is_catcher and not item.is_holdout for item in scene.objects),
        has_caustic_gains=any(each.caustic_strength != 1 for each in scene.objects)
        or any(each.caustic_strength != 1 for each in scene.lamps),
        is_chromatic=bodies.media.are_chromatic,
        features=feature_bits(features),
    )
    intensities = intensities * lamp_levels(kernel_scene, len(intensities), workers)
    if len(intensities) < lamps["count"]:
        survey = functools.partial(map_sky, kernel_scene, colour := expr(scene.world.colour), workers)
        sky_map, sky_intensity = store.fetch(colour, survey) if store else survey()
        lamps.update(sky_map=sky_map)
        intensities = np.append(intensities, sky_intensity)
    weigh_lamps(lamps, intensities)
    kernel_scene.update(lamps=lamps)
    motion = Motion(built, lamps["lamps"], lamp_keys)
    bodies.examine(kernel_scene, workers)
    kernel_scene.update(
        volumes=with_majorants(kernel_scene, motion.instances, workers),
        is_all_opaque=not built.geometry["parts"]["is_see_through"].any(),
    )
    casts = casting_parts(kernel_scene, built, may_cast, casting_programs, workers)
    sources = ["The world", *mesh_light_names(placements, built), *lamp_names, "The world"]
    objects = [(each.item.name, each.item.asset or each.item.name) for each in placements]
    labels = Labels(objects, materials.names, list(bits.groups), aov_keys, world_program)
    return BuiltScene(
        kernel_scene, find_casters(built, casts, lamps["lamps"], intensities), sources, labels, motion
    )
