"""Volumes: which shells bound bodies of glass or mist, and the media that fill them."""
