"""The host's side of light paths: where they are aimed, how many are traced, and their memory."""
