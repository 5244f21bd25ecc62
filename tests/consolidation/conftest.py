from tests.models.server import server  # noqa: F401
