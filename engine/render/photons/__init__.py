"""The host's side of light paths: where they start, how many to trace, and where eye paths split."""
