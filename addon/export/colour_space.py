"""The file's working colour space, in which all its colours are given."""

import bpy
import numpy as np

from ...engine import Array
from ...engine.scene.colour import LUMINANCE

TO_REC709 = {  # ACEScg's white is adapted to D65 by the Bradford transform
    "Linear Rec.709": np.eye(3),
    "Linear Rec.2020": np.array(
        [[1.66049, -0.58764, -0.07285], [-0.12455, 1.1329, -0.00835], [-0.01815, -0.10058, 1.11873]]
    ),
    "ACEScg": np.array(
        [[1.70505, -0.62179, -0.08326], [-0.13026, 1.14081, -0.01055], [-0.024, -0.12897, 1.15297]]
    ),
}


def working_space() -> str:
    return str(bpy.data.colorspace.working_space) if bpy.app.version >= (5, 0) else "Linear Rec.709"


def to_rec709() -> Array:
    return TO_REC709.get(working_space(), np.eye(3))


def from_rec709() -> Array:
    return np.linalg.inv(to_rec709())


def luminance() -> Array:
    return LUMINANCE @ to_rec709()
