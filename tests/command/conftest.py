from tests.addon.conftest import extension  # noqa: F401, as pytest finds a fixture by its name
