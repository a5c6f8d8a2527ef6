"""Translates shader trees into the engine's lobes and expressions, by Cycles' conventions."""

import bpy

from ....engine import Warn
from . import colours, images, inputs, maths, normals, shaders, sky, textures
from .images import Images
from .shaders import Shading
from .tree import Translators, Tree
from .volumes import volume_of

__all__ = ["Images", "Shading", "Tree", "tree_of", "volume_of"]

TRANSLATORS: Translators = {
    kind: translate
    for module in (colours, images, inputs, maths, normals, shaders, sky, textures)
    for kind, translate in module.TRANSLATORS.items()
}


def tree_of(data: bpy.types.ID, owner: str, pictures: Images, warn: Warn) -> Tree | None:
    """None if the material, world or lamp does not use nodes."""
    always_on_since = (5, 1) if isinstance(data, bpy.types.Light) else (5, 0)
    if data.node_tree and (bpy.app.version >= always_on_since or data.use_nodes):
        return Tree(data, owner, TRANSLATORS, pictures, warn)
    return None
