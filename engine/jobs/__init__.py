"""Many pictures or many machines: shots, checkpoints, archives and the cluster. See docs/farms.md."""
