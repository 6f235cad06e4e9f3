"""Find, explain and teach Chinese semantic errors (病句)."""

from typing import TYPE_CHECKING, Any

from discern_core.errors import DiscernError

if TYPE_CHECKING:
    from discern_core.pipeline import Discern

__all__ = ["DiscernError", "load"]


def load(**options: Any) -> "Discern":
    """A working checker. The options are the fields of `discern_core.settings.Settings`."""
    from discern_core import loading

    return loading.load(**options)
