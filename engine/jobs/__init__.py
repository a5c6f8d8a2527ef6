"""The files that Cardioid writes for itself. docs/farms.md describes them."""
