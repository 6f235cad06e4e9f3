"""What every back end offers."""

from collections.abc import Callable, Generator, Sequence
from typing import Protocol

from discern_core.errors import DiscernError

# Says of a reply so far that no more is needed. It must pickle, since ZeroGPU sends it to another process.
Until = Callable[[str], bool]


class PromptRefusedError(DiscernError):
    """One prompt cannot be answered, though others can."""


class ChatModel(Protocol):
    """Greedy replies to one-turn prompts. Failures are DiscernErrors; closing a generator stops its work."""

    name: str

    def stream(self, prompt: str) -> Generator[str, None, bool]:
        """The reply, piece by piece. The generator returns whether the length cap cut it short."""
        ...

    def complete(self, prompts: Sequence[str], until: Until | None = None) -> Generator[tuple[int, str], None, None]:
        """Each prompt's index and reply, as it ends or satisfies `until`. A refusal is raised last."""
        ...
