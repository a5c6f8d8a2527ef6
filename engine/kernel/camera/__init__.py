"""The camera and the film: primary rays, projection for splats, and AOVs."""
