"""What to render. Lengths are metres, angles radians, colours linear RGB.

A transform is a 4 × 4 matrix from a thing's own space to the world. As in Blender, cameras and
lamps face along their own -z.
"""

import enum
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Annotated, Literal

import numpy as np

from ..device import Array
from ..kernel.rays import CAMERA_RAY, DIFFUSE_RAY, GLOSSY_RAY, SCATTER_RAY, SHADOW_RAY, TRANSMISSION_RAY
from .materials import Material, Medium
from .values import BLACK, RGB, WHITE, Aovs, Colour, Matrix, Triples, added, undigested


class SceneError(Exception):
    """The scene cannot be rendered. The message is one line that names the cause."""


class Rays(enum.IntFlag):
    """The kinds of ray that can see a thing."""

    CAMERA = CAMERA_RAY
    DIFFUSE = DIFFUSE_RAY
    GLOSSY = GLOSSY_RAY
    TRANSMISSION = TRANSMISSION_RAY
    SCATTER = SCATTER_RAY
    SHADOW = SHADOW_RAY
    ALL = CAMERA | DIFFUSE | GLOSSY | TRANSMISSION | SCATTER | SHADOW


@dataclass(frozen=True, eq=False)
class Mesh:
    points: Triples
    triangles: Triples  # into `points`
    normals: Triples | None = None  # None for flat shading. A normal of zero is flat too
    normal_indices: Triples | None = None  # into `normals`; by default `triangles`
    slots: Annotated[Array, (None,)] | None = None  # of each triangle, into an object's materials
    attributes: Mapping[str, Annotated[Array, (None, 4)]] = field(default_factory=dict)  # one row a normal
    # Keys of motion are at even steps, from the shutter's opening to its closing.
    motion: Annotated[Array, (None, None, 3)] | None = added(None)  # keys of the points
    normal_motion: Annotated[Array, (None, None, 3)] | None = added(None)  # and of the normals


@dataclass(frozen=True, eq=False)
class Strands:
    """Hair: a Catmull-Rom curve through each run of points. It takes its object's first material."""

    points: Annotated[Array, (None, 4)]  # with the radius last
    counts: Annotated[Array, (None,)]  # of each curve's points
    attributes: Mapping[str, Annotated[Array, (None, 4)]] = field(default_factory=dict)  # one row a point
    motion: Annotated[Array, (None, None, 3)] | None = None  # as in `Mesh`


@dataclass(frozen=True)
class Links:
    """Light and shadow linking, by the names of sets of objects. An empty name links nothing."""

    lights: str = ""  # its own light reaches only this set
    shadowed_by: str = ""  # and only this one blocks that light
    unlit_by: tuple[str, ...] = ()  # the sets of the first kind that it is not in
    unshadowing: tuple[str, ...] = ()  # and those of the second


NO_LINKS = Links()
IN_PLACE = np.eye(4)[None]


@dataclass(frozen=True)
class Sphere:
    """The exact sphere of radius one."""


@dataclass(frozen=True, eq=False)
class Object:
    """A shape, once for each of its transforms. Objects may share a shape."""

    name: str
    shape: Mesh | Sphere | Strands
    materials: Sequence[Material]
    transforms: Annotated[Array, (None, 4, 4)] = field(default_factory=IN_PLACE.copy)
    visibility: Rays = Rays.ALL
    traits: Mapping[str, Array] = field(default_factory=dict)  # (4,), or a row for each transform
    is_holdout: bool = False
    is_catcher: bool = False  # of shadows; catchers.py gives it its meaning
    index: int = 0  # for the pass
    links: Links = added(NO_LINKS)
    motion: Annotated[Array, (None, None, 4, 4)] | None = added(None)  # keys of the transforms, as in `Mesh`
    light_group: str = added("")
    caustic_strength: float = added(1.0)  # a factor on the caustics whose light meets it first
    asset: str = undigested("")  # its name in that Cryptomatte, if not its own


@dataclass(frozen=True)
class Blackbody:
    """As bright to the eye as white of the same power."""

    kelvin: float


@dataclass(frozen=True)
class Line:
    """A single wavelength, with the radiant power of white."""

    nanometres: float


@dataclass(frozen=True, eq=False, kw_only=True)
class Lamp:
    name: str
    transform: Matrix
    power: RGB  # watts, as Cycles counts them; a sun's irradiance
    tint: Colour = WHITE  # may vary with the point or the direction
    spectrum: Blackbody | Line | None = None
    visibility: Rays = Rays.ALL & ~Rays.CAMERA
    casts_shadow: bool = True
    links: Links = added(NO_LINKS)
    motion: Annotated[Array, (None, 4, 4)] | None = added(None)  # as in `Object`
    light_group: str = added("")
    caustic_strength: float = added(1.0)  # a factor on its caustics
    is_reflected: bool = added(True)  # whether smooth mirrors and glass show it


@dataclass(frozen=True, eq=False, kw_only=True)
class Bulb(Lamp):
    radius: float = 0.0
    spot: float | None = None  # the cone's full angle
    blend: float = 0.0
    is_soft: bool = added(False)  # a disc that faces whatever it lights, in the place of a ball


@dataclass(frozen=True, eq=False, kw_only=True)
class Area(Lamp):
    size: tuple[float, float]
    is_round: bool = False
    spread: float = np.pi


@dataclass(frozen=True, eq=False, kw_only=True)
class Sun(Lamp):
    angle: float = 0.0  # across its disc


@dataclass(frozen=True)
class World:
    colour: Colour = BLACK  # its position is the direction
    medium: Medium | None = None
    visibility: Rays = Rays.ALL
    light_group: str = added("")
    aovs: Aovs = undigested(())


@dataclass(frozen=True)
class Panorama:
    """`Projection` in kernel/camera/records.py lists the kinds, and the parameters of each."""

    kind: str
    parameters: tuple[float, ...] = ()


@dataclass(frozen=True, eq=False)
class Camera:
    transform: Matrix
    window: tuple[float, float, float, float]  # left, right, bottom, top; one metre ahead
    size: tuple[int, int]  # pixels across and up the window
    border: tuple[int, int, int, int] | None = None  # left, bottom, width and height of those to render
    is_orthographic: bool = False
    near: float = 0.0
    far: float = 1e9
    focus: float = 1.0
    aperture: tuple[float, float] = (0.0, 0.0)  # half its width and height
    blades: int = 0
    blade_turn: float = 0.0
    panorama: Panorama | None = added(None)  # the whole of one fills the window from 0 to 1
    motion: tuple["Camera", ...] = added(())  # keys, as in `Mesh`. Only their places and windows count

    @property
    def region(self) -> tuple[int, int, int, int]:
        """The border, or else the whole frame."""
        return self.border or (0, 0, *self.size)


@dataclass(frozen=True)
class Scene:
    objects: Sequence[Object] = ()
    lamps: Sequence[Lamp] = ()
    world: World = World()
    to_rec709: Annotated[Array, (3, 3)] = field(default_factory=lambda: np.eye(3))  # from its colours
    exposure: float = added(1.0)  # a factor on all its light
    # The first release exported the same file otherwise, so its checkpoints cannot be checked against this.
    is_revised: bool = undigested(False)


class Technique(enum.Enum):
    """What finds the caustics. Each alone converges to the same picture, which is how they are tested."""

    ALL = 0
    EYE_PATHS = 1  # cannot find a lamp of no size
    SPLATS = 2  # wherever light paths can land, they do all the work; photons are merged only out of sight
    MERGING = 3  # the same, without splats


@dataclass(frozen=True)
class Settings:
    samples: int = 64
    time_limit: float = 0.0  # seconds of sampling; 0 for none
    seed: int = 0
    max_bounces: int = 128
    filter_width: float | None = 1.5  # of a Blackman-Harris filter; None for a box
    is_transparent: bool = False
    threads: int = 0  # 0 for one per core
    device: Literal["CPU", "CUDA"] = "CPU"
    technique: Technique = Technique.ALL
    first_sample: int = 0  # renders that take different samples can be averaged
    noise_threshold: float = 0.0  # below which a pixel stops early; 0 for never
    has_guides: bool = False  # the film keeps the layers that a denoiser needs
    has_passes: bool = False  # it keeps all its layers
    # Holds back bright samples, and colour from dispersion, until other samples nearby agree with them.
    has_firefly_filter: bool = undigested(False)
    # With guides, the film also keeps four subpixels for the denoiser, and leaves the pixel filter to that.
    is_supersampled: bool = undigested(False)
    # With guides, it also keeps the caustics and their variance apart, for jobs/steadying/.
    has_caustic_layers: bool = undigested(False)
    # On a transparent film, glass that is no rougher than this is transparent too. None for no glass.
    clear_roughness: float | None = added(None)
    passes: tuple[str, ...] = undigested(())  # further layers, by their keys in render/aovs.py
