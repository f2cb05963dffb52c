"""A deterministic stand-in for a model. It keeps no state, and knows only what a request says."""

from refgame.models.mock.server import MockServer

__all__ = ["MockServer"]
