"""The one record that holds all that a kernel can read."""

from ..device import Float4, Float8, Long, Record, Table, Word4, inlined, kernel
from .camera.records import Camera, LightRows
from .geometry.records import Geometry
from .lights.records import Lamps
from .materials.records import Layer, Material
from .media.records import Volumes
from .photons.records import EmissionGuide, Photons, SplittingGrid
from .sampler import mix
from .spectrum import Wavelengths
from .textures.program import Programs


class KernelScene(Record):
    geometry: Geometry
    materials: Table[Material]
    layers: Table[Layer]
    programs: Programs
    volumes: Volumes
    lamps: Lamps
    camera: Camera
    guide: EmissionGuide
    photons: Photons
    splits: SplittingGrid
    light_rows: LightRows
    wavelengths: Table[Wavelengths]
    spectra: Table[Float8]  # [set of wavelengths, spectrum]
    albedos: Table[Float4]  # directional albedos of GGX: see materials/microfacet.py
    sobol: Table[Word4]
    non_finite: Table[Long]  # [1 + lamp]: the contributions that were dropped for being infinite or NaN
    features: int  # the bits of those in features.py that it needs
    seed: int
    # The index of this render's first sample, so that renders of different ranges can be averaged.
    first_sample: int
    aov_rows: int  # of `Film.aovs`, for each pixel; 0 for none
    max_bounces: int
    regularisation: float  # the factor on the blur of lights/glints.py, in this iteration; 0 for none
    is_transparent: bool
    clear_alpha: float  # glass that is no rougher shows a transparent background; negative for none
    # With motion blur, a launch takes one in `phases` of its items, for which the scene has been posed.
    phases: int
    phase: int
    # A shadow catcher's two renders must take the same paths and weigh them alike, so that their noise
    # cancels. So neither may learn how to split its paths, or how much to share its samples.
    has_catcher: bool
    is_all_opaque: bool  # no part may let a shadow ray pass
    has_caustic_gains: bool  # whether any caustic strength is other than one
    # Whether any medium sends wavelengths different ways, so that the hero wavelength matters.
    is_chromatic: bool


@kernel
def tabulated_spectrum(scene: KernelScene, wavelengths: Wavelengths, spectrum: int) -> Float8:
    """One of the spectra that the host evaluated for every set of wavelengths."""
    return scene.spectra[wavelengths.first_spectrum + spectrum]


@inlined
def is_in_phase(scene: KernelScene, item: int, iteration: int) -> bool:
    """`phases` is a power of two, or 0 for no motion. An item takes each phase in turn."""
    return scene.phases < 2 or (mix(Word4(item))[0] + iteration) & (scene.phases - 1) == scene.phase
