"""Caustics from light paths: guided emission, splatting, the photon grid and merging."""
