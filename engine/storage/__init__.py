"""The files that Cardioid writes for itself. docs/formats.md describes them."""
