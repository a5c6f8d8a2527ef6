"""Jitted code, one concept a file. It reaches the machine only through `device`."""
