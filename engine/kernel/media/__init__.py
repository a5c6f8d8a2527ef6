"""Participating media and nested dielectrics: the medium stack, free flights and phase functions."""
