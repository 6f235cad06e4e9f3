"""The one error that interfaces show instead of a traceback."""


class DiscernError(Exception):
    """Its message names the cause and what to do next."""
