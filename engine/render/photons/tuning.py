"""The tuned numbers that plan light paths. Only the merge radius and OUTLIER_ERROR can add bias."""

# ---- The pilot: a small render, which is thrown away, from which the first emission guide is learned
PILOT_PIXELS = 4096  # 64 × 64 shows where caustics are, and takes a few milliseconds a round
PILOT_PATHS = 16384  # in a round: 32 for each of 512 leaves
# Where light paths bring little, later rounds have fewer: the first times what the pilot's own picture wants,
# down to the whole over the second.
PILOT_SURPLUS, PILOT_THRIFT = 8, 4
PILOT_ROUNDS = 4, 16  # the least and the most. The most can narrow a kilometre of glass down to centimetres
# Of a thumbnail: one round to find its brightness, and one to weigh light paths by that. Those may be halved
# twice, which leaves 8 paths for each of 512 leaves.
FEWEST_ROUNDS, MOST_HALVINGS = 2, 2
PILOT_PATH_SHARE = 0.3  # of a small picture's samples. Only a close-up repays more light paths than that
# Of a time limit, after which it starts no round. The picture's own epochs go on learning, so it gets the
# second only for its fewest rounds, and while it narrows down to a close-up.
PILOT_TIME_SHARES = 0.05, 0.2
PROBES = range(2048)  # probe rays after each epoch: an eighth of a round's paths
# The guide is settled when a round moves less than the first share of its probability, which is about what
# noise alone moves, and no one leaf has the second share of the probes' hits.
UNSETTLED_SHIFT, UNSETTLED_NEIGHBOUR_SHARE = 0.12, 1 / 32

# ---- Epochs. The guide changes only after these samples, as photons are stratified only under one guide.
EPOCH_ENDS = [4**power for power in range(12)]
FORGETTING = 0.5  # the weight of earlier epochs' statistics, which were gathered under a worse guide

# ---- The emission guide is a mixture. Most goes by measured variance, which is optimal. The rest keeps a
# patch that has shown nothing yet from being starved: by near misses, probes, eye paths' visits and size.
BY_NEED, BY_NEARNESS, BY_NEIGHBOURS, BY_VISITS, BY_SIZE = 0.76, 0.04, 0.1, 0.07, 0.03
PHOTONS_PER_LEAF = 32  # leaves are split until they get about so many in an epoch: enough to judge one by
FIRST_LEAVES = 256  # into which the casters are cut before anything is known
FINEST_SHARE = 1 / 4096  # of the probability. A leaf with less is not split, so the table stays in the cache
NEIGHBOUR_SHARE = 1 / 128  # of the probes' hits in one leaf, at which it is split: 16 hits
MOST_ADDED_LEAVES = 1 << 14  # bounds the host's time between epochs at some milliseconds

# ---- Grafts, which set the still casters' bins of an earlier frame's guide into a new one
# The two are compared in so many equal shares of the new one. In 128, a pilot's noise alone can seem to
# double the variance.
COMPARED_SHARES = 32
# Shares so large would miss a small caster that grows or comes into view. So no run of roots may want more
# than so many times what it is given, from any group of lamps. That at most doubles its caustic's deviation.
MOST_SHORTFALL = 4

# ---- The number of light paths
FEWEST_PATHS = 1 << 10  # fewer cost less than the launches round them
MOST_STORED = 1 << 21  # photons, which with their grid take about 330 MB
# The least for each pixel that has not stopped, so that the variance is still measured; and the most for each
# pixel, as memory allows.
PATHS_PER_PIXEL = 1 / 32, 8.0
# Light paths are stratified over the whole picture, so their variance falls faster than 1 / n. Counting their
# cost at this share makes up for it.
LIGHT_PATH_COST_FACTOR = 0.65
SPLAT_COST = 0.4  # √(a splat's cost / a light path's), which is about √(1/6)
WIDEST_SPLAT_STRIDE = 16  # some paths must splat, or a caustic in plain view would never be noticed
FEW_PHOTONS = 1 << 15  # which one thread sorts sooner than several can start
FEWEST_HIDDEN = 8  # light paths on hidden copies that prove an overlap. Rounding at edges gives one or two

# ---- The merge radius, in pixel widths, is FIRST_RADIUS × (photons per pixel so far) ** RADIUS_EXPONENT
FIRST_RADIUS = 1.15  # the kernel then blurs about as much as the default pixel filter
# Any exponent from -1/2 to 0 converges (Knaus and Zwicker 2011). The optimum for endless samples is -1/6;
# this is slower, since a radius of a pixel has little blur to lose.
RADIUS_EXPONENT = -0.1
# Mist starts at the highest level for which 4 ** level ≤ the frame's width / this. Beams are no finer.
MIST_PIXELS = 250

# ---- Pixel importance: the squared slope of the display curve √(x / (1 + x)), for x = brightness / knee
KNEE = 4  # times the picture's mean, which so lands near middle grey, as an artist would expose it
DARKEST = 0.02  # added to x, since the slope is infinite at black

# A sample may be a firefly if, alone in its pixel, it would be so many times the display's white too bright.
# That is 12 times the picture's mean in a pixel of that mean, so ordinary noise stays below it.
OUTLIER_ERROR = 4.0

# ---- Splitting
SPLITTING_TILES = 2048  # in the picture: two pilot pixels each, and pooled 3 × 3
# The factors on the variance of a branch and of a lamp's sample. That of whole eye paths, which they are held
# against, is overestimated at edges, where stratification removes it. A lamp's sample costs more than the
# one ray that is counted.
VARIANCE_GAINS = 2, 0.7
# Those are times the last epoch's iterations to these powers. A lamp has two dimensions, in which stratified
# samples converge faster than the rest of a path: by a power of -1/2 if its shadow is all that varies.
VARIANCE_EXPONENTS = 0, -0.4
