"""BSDFs: their lobes, and how a material's layers become lobes at a point."""
