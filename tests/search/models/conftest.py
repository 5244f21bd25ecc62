from tests.search.models.server import other_server, server

__all__ = ["other_server", "server"]
