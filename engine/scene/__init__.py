"""A typed description of a scene, and its conversion to the flat arrays that kernels read."""
