"""The tuned numbers of path sampling. They change the noise and the time, but not the converged picture."""

from ...device import single

# ---- Russian roulette
# A path survives with probability throughput / threshold. Starting at a throughput of one, as is usual, saves
# few rays here and adds noise to the first diffuse bounces, which most of the picture's light has made.
ROULETTE_THRESHOLD = single(0.22)
# The factor on that for an eye path that has met only casters. It may still end on a lamp, which is far
# brighter than its throughput suggests.
ROULETTE_BEFORE_RECEIVER = single(0.12)

# ---- Splitting
# An eye path follows both the refraction and the reflection at so many smooth glass surfaces: the four faces
# of a bottle and the two of what is in it. Each shows its own highlight of every lamp.
MOST_FORKS = 6
# A reflection is followed with probability this × reflectance / transmittance: 0.4 for glass seen head on.
FORK_PROBABILITY_GAIN = single(10.0)
# Of branches, and of a lamp's samples, at the first rough surface. With more, other noise outweighs theirs.
MOST_BRANCHES = 8

# ---- Regularisation. Blurs are radii, in radians, at the first sample. These give the least noise that costs
# no more error against a long render than it saves. Twice the blur halves the noise, but gems turn milky.
BLUR_PER_ANGLE = single(0.4)  # of the ray cone's, so a highlight is blurred by 0.4 pixels at most
FULLY_BLURRED_ANGLE = single(0.2)  # that of a pixel on a mirror ball with a radius of ten
# Flat facets never widen a cone, but cut it into pieces that go different ways. This is times the square of
# `RayCone.facets`, so the first flashes of a stone that is many pixels wide stay sharp.
BLUR_PER_FACET = single(0.25)
NARROWEST_BLUR = single(0.004)  # the sun's radius. Less is not worth a sample of the lamp
WIDEST_BLUR = single(1.0)  # a wider kernel would lose much of a low lamp behind the floor
WIDEST_CONE = single(10.0)  # keeps the angle finite, and far above one that gets the widest blur
LEAST_CONE_COSINE = single(0.05)  # likewise, at grazing angles
# A lamp is blurred if an area of its radiance, as wide as the kernel, would have this share of its power; and
# wholly if twice that. The kernel then covers at least six of the sky's SKY_POINTS.
LEAST_BLURRED_POWER = single(0.1)
SKY_POINTS = 64

# ---- Fields. A ray's transmittance faces Russian roulette below this, which spares it most collisions in
# thick smoke. The camera's own ray goes on for longer, since its noise is seen directly.
TRACKING_THRESHOLD, SHARP_TRACKING_THRESHOLD = single(0.3), single(0.08)
