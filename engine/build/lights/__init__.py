"""Lamps, glowing meshes and the sky; and the casters on which their light paths start."""
