"""From objects to a two-level BVH: placements, repaired shells, and instances."""
