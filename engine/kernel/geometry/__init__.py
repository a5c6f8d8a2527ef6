"""Ray tracing: the BVH, its builder and traversal, and the surface at a hit."""
