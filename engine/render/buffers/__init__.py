"""Those of the film's buffers that keep state of their own."""
