"""Light sources: sampling them, choosing among them with the light tree, and their colour."""
