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
# An eye path follows both the refraction and the reflection at so many smooth glass surfaces: the two faces
# of the first pane or wall of glass.
MOST_FORKS = 2
# A reflection is followed with probability this × reflectance / transmittance: 0.4 for glass seen head on.
FORK_PROBABILITY_GAIN = single(10.0)
# The branches at the first rough surface. With more, a pixel's other noise would outweigh theirs.
MOST_BRANCHES = 8


# ---- Fields. A ray's transmittance faces Russian roulette below this, which spares it most collisions in
# thick smoke. The camera's own ray goes on for longer, since its noise is seen directly.
TRACKING_THRESHOLD, SHARP_TRACKING_THRESHOLD = single(0.3), single(0.08)
