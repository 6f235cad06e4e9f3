"""A chat model on an OpenAI-compatible server.

No message repeats the address, the key or the server's own words: visitors to a public page read them.
"""

import asyncio
import base64
import os
import queue
import threading
from collections.abc import AsyncGenerator, Callable, Coroutine, Generator, Sequence
from contextlib import aclosing, closing, suppress
from typing import Any
from urllib.parse import unquote, urlsplit

import openai

from discern_core.errors import DiscernError
from discern_core.llm.prompts import defused
from discern_core.llm.protocol import PromptRefusedError, Until

_CONCURRENCY = 8
_RETRY_DELAYS = (0.5, 1, 2, 4)
# So many refusals with no reply between them mean that the server refuses everything.
_REFUSALS_IN_A_ROW = 64
_PLAIN_HEADERS = ("accept", "content-type", "user-agent")
_DROPPED = "与语言模型服务器的连接中断，回答不完整。请稍后再试。"
_STATUS_ADVICE = {
    401: "拒绝了密钥。请检查环境变量 DISCERN_LLM_API_KEY",
    403: "不允许这次访问。请检查环境变量 DISCERN_LLM_API_KEY 及其权限",
    404: "上没有这个接口或模型。请检查 --llm-url（通常以 /v1 结尾）和 --llm",
    429: "收到的请求太多，或额度已用完。请稍后再试",
}
Emit = Callable[[Any], None]
Job = Callable[[openai.AsyncOpenAI, Emit], Coroutine[Any, Any, None]]


class RemoteModel:
    """Every reply is streamed, so that `timeout` bounds the wait for each word, retries included."""

    def __init__(self, url: str, name: str, max_tokens: int, timeout: float) -> None:
        self._url, self._authorization = _endpoint(url)
        self._max_tokens, self._timeout = max_tokens, timeout
        self.name = name or self._first_model()

    def stream(self, prompt: str) -> Generator[str, None, bool]:
        """The reply, piece by piece; returns whether the length cap cut it short."""

        async def job(client: openai.AsyncOpenAI, emit: Emit) -> None:
            async for piece in self._pieces(client, prompt):
                emit(piece)

        with closing(self._run(job)) as pieces:
            for piece in pieces:
                if piece is None:
                    return True
                yield piece
        return False

    def complete(self, prompts: Sequence[str], until: Until | None = None) -> Generator[tuple[int, str], None, None]:
        """Each prompt's index and reply, several requests at a time."""
        waiting = enumerate(prompts)
        refusal: DiscernError | None = None
        in_a_row = 0

        async def work(client: openai.AsyncOpenAI, emit: Emit) -> None:
            nonlocal refusal, in_a_row
            for index, prompt in waiting:
                try:
                    emit((index, await self._reply(client, prompt, until)))
                    in_a_row = 0
                except openai.APIStatusError as error:
                    refusal, in_a_row = self._explained(error), in_a_row + 1
                    if not isinstance(refusal, PromptRefusedError) or in_a_row >= _REFUSALS_IN_A_ROW:
                        raise

        async def job(client: openai.AsyncOpenAI, emit: Emit) -> None:
            async with asyncio.TaskGroup() as group:
                for _ in range(_CONCURRENCY):
                    group.create_task(work(client, emit))

        yield from self._run(job)
        if refusal:
            raise refusal

    def _first_model(self) -> str:
        async def job(client: openai.AsyncOpenAI, emit: Emit) -> None:
            async with asyncio.timeout(self._timeout):
                for model in (await client.models.list(extra_headers=self._headers(client))).data or ():
                    emit(model.id)

        if names := list(self._run(job)):
            return names[0]
        raise DiscernError("语言模型服务器没有列出任何模型。请用 --llm 写明模型的名称。")

    async def _reply(self, client: openai.AsyncOpenAI, prompt: str, until: Until | None) -> str:
        reply = ""
        async with aclosing(self._pieces(client, prompt)) as pieces:
            async for piece in pieces:
                reply += piece or ""
                if until and until(reply):
                    break
        return reply

    async def _pieces(self, client: openai.AsyncOpenAI, prompt: str) -> AsyncGenerator[str | None, None]:
        """The reply with its reasoning in a <think> block, then None if the length cap cut it short."""
        clock = asyncio.get_running_loop().time
        deadline = clock() + self._timeout
        thinking, count = False, 0
        async with await self._request(client, prompt, deadline) as chunks:
            while True:
                # Keep-alive lines and empty chunks do not move the deadline.
                async with asyncio.timeout_at(deadline):
                    chunk = await anext(chunks, None)
                if chunk is None:
                    raise DiscernError(_DROPPED)
                if not chunk.choices:
                    continue
                delta, finish = chunk.choices[0].delta, chunk.choices[0].finish_reason
                piece = ""
                if thought := getattr(delta, "reasoning_content", None) or getattr(delta, "reasoning", None):
                    piece, thinking = ("" if thinking else "<think>") + thought, True
                if content := getattr(delta, "content", None):
                    piece, thinking = piece + ("</think>" if thinking else "") + content, False
                if piece:
                    yield piece
                    deadline, count = clock() + self._timeout, count + 1
                if finish == "length" or count > self._max_tokens:
                    yield None
                    return
                if finish:
                    return

    async def _request(self, client: openai.AsyncOpenAI, prompt: str, deadline: float) -> Any:
        delays = iter(_RETRY_DELAYS)
        while True:
            try:
                async with asyncio.timeout_at(deadline):
                    return await client.chat.completions.create(
                        model=self.name,
                        messages=[{"role": "user", "content": defused(prompt)}],
                        temperature=0,
                        max_tokens=self._max_tokens,
                        stream=True,
                        extra_headers=self._headers(client),
                    )
            except (openai.RateLimitError, openai.InternalServerError):
                delay = next(delays, None)
                if delay is None or asyncio.get_running_loop().time() + 2 * delay > deadline:
                    raise
                await asyncio.sleep(delay)

    def _headers(self, client: openai.AsyncOpenAI) -> dict[str, Any]:
        """Leave out all that the client took from OPENAI_* variables, which are meant for another server."""
        ambient = {name: openai.Omit() for name in client.default_headers if name.lower() not in _PLAIN_HEADERS}
        return ambient | {"Authorization": self._authorization or openai.Omit()}

    def _run(self, job: Job) -> Generator[Any, None, None]:
        """What `job` emits, from an event loop of its own. Closing this hangs up on the server."""
        results: queue.SimpleQueue[Any] = queue.SimpleQueue()
        finished = object()

        async def main() -> None:
            try:
                async with openai.AsyncOpenAI(
                    base_url=self._url, api_key="unused", max_retries=0, timeout=None
                ) as client:
                    await job(client, results.put)
                results.put(finished)
            except Exception as error:
                results.put(self._explained(error))

        def serve() -> None:
            with suppress(asyncio.CancelledError):
                loop.run_until_complete(task)
            loop.run_until_complete(loop.shutdown_asyncgens())

        loop = asyncio.new_event_loop()
        task = loop.create_task(main())
        thread = threading.Thread(target=serve, daemon=True)
        thread.start()
        try:
            while (result := results.get()) is not finished:
                if isinstance(result, DiscernError):
                    raise result
                yield result
        finally:
            loop.call_soon_threadsafe(task.cancel)
            thread.join(self._timeout)
            if not loop.is_running():
                loop.close()

    def _explained(self, error: Exception) -> DiscernError:
        if isinstance(error, ExceptionGroup):
            return self._explained(error.exceptions[0])
        if isinstance(error, DiscernError):
            return error
        if isinstance(error, TimeoutError):
            return DiscernError(f"语言模型服务器 {self._timeout:g} 秒没有回应。请稍后再试，或调大 --llm-timeout。")
        if isinstance(error, openai.APIConnectionError):
            return DiscernError("连不上语言模型服务器，或连接中断。请确认它已启动，并检查 --llm-url 和网络。")
        if not isinstance(error, openai.APIStatusError):
            return DiscernError("语言模型服务器的回应出错或无法识别。请检查 --llm-url，并查看服务器的日志。")
        status = error.status_code
        if status in (400, 413, 422):
            return PromptRefusedError(
                f"语言模型服务器不接受这个请求（HTTP {status}），可能是提示词太长或模型名称不对。"
                "请缩短句子，或检查 --max-tokens 和 --llm。"
            )
        advice = _STATUS_ADVICE.get(status, "出错了。请稍后再试，或查看服务器的日志")
        return DiscernError(f"语言模型服务器{advice}（HTTP {status}）。")


def _endpoint(url: str) -> tuple[str, str | None]:
    """The base URL, free of credentials since HTTP clients log it, and the Authorization header."""
    try:
        parts = urlsplit(url.strip())
        usable = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0 and not parts.query
    except ValueError:
        usable = False
    if not usable:
        raise DiscernError(
            "--llm-url 不是可用的地址，应形如 http://localhost:11434/v1；密钥请放在环境变量 DISCERN_LLM_API_KEY 中。"
        )
    path = parts.path.rstrip("/").removesuffix("/chat/completions") if parts.path.strip("/") else "/v1"
    base = f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{path}"
    if key := os.environ.get("DISCERN_LLM_API_KEY", "").strip():
        if not (key.isascii() and key.isprintable()):
            raise DiscernError("DISCERN_LLM_API_KEY 含有密钥中不该有的字符，请重新复制。")
        return base, f"Bearer {key}"
    if parts.username:
        login = unquote(f"{parts.username}:{parts.password or ''}")
        return base, f"Basic {base64.b64encode(login.encode()).decode()}"
    return base, None
