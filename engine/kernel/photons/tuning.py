"""The tuned numbers of splatting and merging. docs/light-transport.md says which of them cause bias."""

from ...device import single

# ---- Merge radii
# The grid's levels. Each has 4 times the radius of the last and a quarter of its photons, so the widest, of
# 64 pixels, covers what one diffuse bounce blurs in a room.
LEVELS = 4
# After a bounce of GGX roughness alpha, a radius of alpha × this × the distance goes unseen. For a diffuse
# bounce that is a cone of about 30°, over which the cosine changes little.
HIDDEN_BLUR = single(0.6)
HIDDEN_BLUR_IN_MEDIUM = single(1.2)  # twice that, since a phase function scatters over the whole sphere
# A radius in mist is at most this share of the mean free path, over which the light itself changes.
WIDEST_FREE_PATH_SHARE = single(0.25)
INDIRECT_MIST_LEVELS = 2  # added after a receiver: photons in mist are sparse, and the bounce hides the blur

# ---- A light path keeps one of its landings as a photon. One on a receiver has a weight of 1.
# On a caster it has its GGX alpha over this, since the share of photons that a narrower lobe scatters to the
# eye is small. Glass that is all but smooth would otherwise take most of them from the floor behind it.
FULL_WEIGHT_ALPHA = single(0.1)
LEAST_PHOTON_WEIGHT = single(0.02)  # which bounds a photon's power

# ---- Which photons count on a surface
# 45°, which keeps a curved surface's photons, and rejects a right-angled wall's.
LEAST_NORMAL_COSINE = single(0.7)
# How far off the tangent plane a photon may lie, in radii. It admits a sphere of two radii or more.
PLANE_THICKNESS = single(0.25)

# ---- Photons looked at in one merge. Beyond these it takes every nth, and weighs them by n.
MOST_TESTED = 256  # seen directly or through casters, where each photon's noise shows
TESTED_AFTER_RECEIVER = 32  # the bounce's own noise is then the larger
# Of those, the most that are merged. A kernel covers about a quarter of its cells, so few merges find more.
MOST_MERGED = 56

# ---- Boundary tests cost three rays, so most merges skip theirs, and the rest count for more.
TESTS_BEFORE_TRUST = 6  # a pixel tests every merge until so many in a row have found no boundary
TRUSTED_TEST_PROBABILITY = single(0.2)  # and then this share, which bounds the weight at 5
# Other merges are tested with a probability of this × their contribution × the root of the pixel's
# importance. So one that brings a fifth of an average pixel's light is always tested.
TESTS_PER_CONTRIBUTION = single(16.0)
MOST_BOUNDARY_TRIES = 6  # bounds the correction at 12, which is for a twelfth of the kernel on the surface

# ---- The kernel that is fitted to a pixel's footprint
# Bounds on its radius over the round kernel's, and on its stretch. Smaller kernels find too few photons;
# larger ones would span more rows of the grid than MOST_RUNS allows.
LEAST_KERNEL_SCALE, MOST_KERNEL_SCALE, MOST_KERNEL_STRETCH = single(0.6), single(1.6), single(2.0)
WIDEST_FOOTPRINT = single(6.0)  # in pixel widths: twice the default filter. Further points are another image
# Few points tell little of a footprint's shape, so with n of them its variances are raised by
# (the first × radius² + the second × its widest variance) / n.
PRIOR_PER_RADIUS, PRIOR_PER_VARIANCE = single(0.5), single(1.5)

# ---- MIS. Both directions share these, so they cost only noise if they are wrong.
# The pdf of a point in mist is written with σs, but both kinds of path sample it about this much denser.
MIST_MIS_GAIN = single(8.0)
LEAST_SPLAT_COSINE = single(0.05)  # keeps a splat's area finite on a surface that is seen edge on

# ---- A light path's segment in mist is splatted at one point for so many pixels of its length, up to a
# limit. Each point costs a shadow ray, and more paths then serve better than more points.
PIXELS_PER_SPLAT, MOST_SPLATS_PER_SEGMENT = 16, 4

# ---- Statistics
# The cap on one sample's weighted variance. It is the square of the host's OUTLIER_ERROR, above which the
# firefly filter takes over. Without it, the few pixels that catch a glint would outweigh all the others.
OUTLIER_VARIANCE = single(16.0)
