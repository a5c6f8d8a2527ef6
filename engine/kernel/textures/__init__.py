"""Shader programs: the interpreter that runs node trees, and its textures and inputs."""
