"""From a scene's description to the tables that kernels read. kernel_scene.py runs the steps in order."""
