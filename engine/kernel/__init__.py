"""Compiled code. It reaches the machine only through `device`.

Each folder's records.py holds what the host lays out for it, and scene.py gathers those. Start reading at
integrators/eye_path.py; docs/light-transport.md has the mathematics.
"""
