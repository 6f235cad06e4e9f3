"""The language model behind SEMM and TFO: one protocol, on this machine or on a server."""

from discern_core.llm.protocol import ChatModel
from discern_core.settings import Settings

__all__ = ["CHATGLM3", "ChatModel", "load"]

CHATGLM3 = "zai-org/chatglm3-6b"
_LOCAL_TOKENS = 256
_SERVER_TOKENS = 2048


def load(settings: Settings) -> ChatModel | None:
    """The model that `settings` names; by default ChatGLM3-6B if a GPU has room for it, else None."""
    if settings.llm.lower() == "none":
        return None
    if settings.llm_url:
        from discern_core.llm.remote import RemoteModel

        max_tokens = settings.max_tokens or _SERVER_TOKENS
        return RemoteModel(settings.llm_url, settings.llm, max_tokens, settings.llm_timeout)

    from discern_core.llm import gpu

    if not settings.llm and not gpu.has_room_for_chatglm3():
        return None
    from discern_core.llm import checkpoint
    from discern_core.llm.local import LocalModel

    name = settings.llm or CHATGLM3
    network, dialect = checkpoint.read(name)
    return LocalModel(name, network, dialect, settings.max_tokens or _LOCAL_TOKENS, settings.llm_timeout)
