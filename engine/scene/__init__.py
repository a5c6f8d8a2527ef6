"""What a user describes: dataclasses, expressions and presets, and the checks on them."""
