"""One picture: the session, its progressive loop, the film and its AOVs."""
