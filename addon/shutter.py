"""The moments that a picture blends: those of motion blur, or of a long exposure.

All the paths of a sample share one moment, as photons must. So anything that Blender can animate blurs.
"""

import bpy
import numpy as np

OPENINGS = {"START": 0.0, "CENTER": -0.5, "END": -1.0}  # in shutter lengths from the frame


def moments(scene: bpy.types.Scene, samples: int) -> list[float]:
    """As frames; empty for a still. They come in an order that fills the interval evenly at any point."""
    own, render, now = scene.cardioid, scene.render, scene.frame_current + scene.frame_subframe
    if own.use_long_exposure:
        start, length = own.exposure_start, own.exposure_end - own.exposure_start
    elif render.use_motion_blur and render.motion_blur_shutter:
        length = render.motion_blur_shutter
        start = now + OPENINGS[render.motion_blur_position] * length
    else:
        return []
    count = min(own.motion_steps, samples)
    order = sorted(range(count), key=lambda step: f"{step:016b}"[::-1])
    return [float(start + length * (step + 0.5) / count) for step in np.roll(order, -1)]
