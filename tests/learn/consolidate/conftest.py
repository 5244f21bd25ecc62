from tests.search.models.server import server  # noqa: F401
