from tests.engines import engine, podman

__all__ = ["engine", "podman"]
