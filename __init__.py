"""Cardioid, a render engine for glass and caustics.

The add-on is imported only on registering, so that `cardioid.engine` works without bpy.
"""


def register() -> None:
    """Add the engine, its settings and its panels to Blender."""
    from . import addon

    addon.register()


def unregister() -> None:
    from . import addon

    addon.unregister()
