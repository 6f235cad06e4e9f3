"""The page and the HTTP endpoint. Each handler makes one pipeline call, then renders."""

from discern_core.web.server import serve, start

__all__ = ["serve", "start"]
