"""What to render. Lengths are metres, angles radians, colours linear RGB.

A transform is a 4 × 4 matrix from a thing's own space to the world. As in Blender, cameras and
lamps face along their own -z.
"""

import enum
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, is_dataclass
from functools import cached_property
from typing import Annotated, Literal, TypeAlias

import numpy as np

from ..device import Array
from ..kernel.rays import CAMERA_RAY, DIFFUSE_RAY, GLOSSY_RAY, SCATTER_RAY, SHADOW_RAY, TRANSMISSION_RAY
from .expressions import Expr, Op, expr, in_order
from .indices import Cauchy, Curve

RGB: TypeAlias = tuple[float, float, float]
Colour: TypeAlias = RGB | Expr
Number: TypeAlias = float | Expr
Warn: TypeAlias = Callable[[str], None]
Matrix: TypeAlias = Annotated[Array, (4, 4)]  # an array's shape, with None for any length
Triples: TypeAlias = Annotated[Array, (None, 3)]
BLACK, WHITE = (0.0, 0.0, 0.0), (1.0, 1.0, 1.0)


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


@dataclass(frozen=True)
class ThinFilm:
    """A layer thin enough for its reflections to interfere."""

    nanometres: Number
    ior: Number = 1.33


@dataclass(frozen=True, kw_only=True)
class _Oriented:
    normal: Expr | None = None  # in the world's space; None for the surface's own


@dataclass(frozen=True, kw_only=True)
class _Glossy(_Oriented):
    film: ThinFilm | None = None


@dataclass(frozen=True)
class Translucent(_Oriented):
    """Diffuses light to the far side."""

    colour: Colour


@dataclass(frozen=True)
class Refraction(_Oriented):
    """Glass that loses nothing to reflection."""

    colour: Colour = WHITE
    roughness: Number = 0.0


@dataclass(frozen=True)
class Holdout:
    """The camera sees a hole in the picture."""

    share: Number = 1.0


@dataclass(frozen=True)
class Diffuse(_Oriented):
    colour: Colour
    checker: float = 0.0  # squares per metre, in the world's space
    checker_colour: Colour = BLACK


@dataclass(frozen=True)
class Metal(_Glossy):
    colour: Colour
    grazing: Colour
    roughness: Number = 0.0


@dataclass(frozen=True)
class Glass(_Glossy):
    """The surface of a material's medium, whose index it takes."""

    colour: Colour = WHITE
    reflection: Colour = WHITE
    roughness: Number = 0.0
    reflection_roughness: Number | None = None


@dataclass(frozen=True)
class Pane(_Glossy):
    """Both faces of a thin sheet of glass."""

    colour: Colour = WHITE
    reflection: Colour = WHITE
    roughness: Number = 0.0
    ior: Number = 1.5
    reflection_roughness: Number | None = None


@dataclass(frozen=True)
class Coat(_Glossy):
    """A glossy film. What it reflects, times `weight`, does not reach the lobes under it."""

    colour: Colour
    weight: Number
    roughness: Number
    ior: Number
    under: tuple["Lobe", ...]


@dataclass(frozen=True)
class Clear:
    colour: Colour = WHITE


Lobe: TypeAlias = Diffuse | Metal | Glass | Pane | Coat | Clear | Translucent | Refraction | Holdout


@dataclass(frozen=True)
class Medium:
    """What fills a mesh or the world. Coefficients are per metre."""

    index: Curve | None = None  # None for mist, which takes the index of what is round it
    absorption: RGB = BLACK
    depth: float = 0.0  # after which white has exactly the colour exp(-absorption × depth); 0 to choose
    scattering: RGB = BLACK
    anisotropy: float = 0.0
    drop_radius: float = 0.0  # above 0, it scatters as water drops do
    priority: int = 0
    is_liquid: bool = False  # wets what it touches


AIR = Medium(Cauchy(1.0))


def _textures(value: object) -> Iterator[Expr]:
    if isinstance(value, Expr):
        if not value.is_constant:
            yield value
    elif isinstance(value, tuple) or is_dataclass(value):
        for part in value if isinstance(value, tuple) else vars(value).values():
            yield from _textures(part)


@dataclass(frozen=True)
class Material:
    name: str
    lobes: tuple[Lobe, ...] = ()
    emission: Colour = BLACK
    medium: Medium | None = None
    one_sided: bool = False  # the camera sees through its back
    # Its nodes hid the glass from shadow rays, as is done for windows. It tells a pane from water.
    has_shadow_trick: bool = field(default=False, metadata={"is_in_digest": False})

    @cached_property
    def glows(self) -> bool:
        return not expr(self.emission).equals(0)

    @cached_property
    def is_textured(self) -> bool:
        return any(_textures(self))

    @cached_property
    def reads(self) -> dict[Op, frozenset[str]]:
        """The names of its attributes, and of its traits."""
        parts = in_order(_textures(self))
        return {
            op: frozenset(part.details[0] for part in parts if part.op == op)
            for op in (Op.ATTRIBUTE, Op.TRAIT)
        }


@dataclass(frozen=True, eq=False)
class Mesh:
    points: Triples
    triangles: Triples  # into `points`
    normals: Triples | None = None  # None for flat shading
    normal_indices: Triples | None = None  # into `normals`; by default `triangles`
    slots: Annotated[Array, (None,)] | None = None  # of each triangle, into an object's materials
    attributes: Mapping[str, Annotated[Array, (None, 4)]] = field(default_factory=dict)  # one row a normal


@dataclass(frozen=True)
class Sphere:
    """The exact sphere of radius one."""


@dataclass(frozen=True, eq=False)
class Object:
    """A shape, once for each of its transforms. Objects may share a shape."""

    name: str
    shape: Mesh | Sphere
    materials: Sequence[Material]
    transforms: Annotated[Array, (None, 4, 4)] = field(default_factory=lambda: np.eye(4)[None])
    visibility: Rays = Rays.ALL
    traits: Mapping[str, Array] = field(default_factory=dict)  # (4,), or a row for each transform
    is_holdout: bool = False
    is_catcher: bool = False  # of shadows; catchers.py gives it its meaning
    index: int = 0  # for the pass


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


@dataclass(frozen=True, eq=False, kw_only=True)
class Bulb(Lamp):
    radius: float = 0.0
    spot: float | None = None  # the cone's full angle
    blend: float = 0.0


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
    has_firefly_filter: bool = field(default=False, metadata={"is_in_digest": False})
    # With guides, the film also keeps four subpixels for the denoiser, and leaves the pixel filter to that.
    is_supersampled: bool = field(default=False, metadata={"is_in_digest": False})
