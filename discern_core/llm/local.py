"""A chat model in this process, decoded greedily in batches."""

import threading
from collections.abc import Generator, Iterator, Sequence
from contextlib import closing
from typing import Any, NamedTuple, Protocol

import torch

from discern_core.errors import DiscernError
from discern_core.llm import gpu
from discern_core.llm.protocol import PromptRefusedError, Until

_BATCH_ROWS = 32
_BATCH_TOKENS = 8192
Rows = dict[int, list[int]]


class Dialect(Protocol):
    """How one family of models spells a prompt and a reply."""

    stops: frozenset[int]

    def encode(self, prompt: str) -> list[int]:
        """The ids of one user turn, in which every character of `prompt` is text."""
        ...

    def decode(self, ids: list[int]) -> tuple[str, bool]:
        """The reply that `ids` spell so far, and whether that text shows it to be over."""
        ...


class _Draft(NamedTuple):
    row: int
    text: str
    done: bool
    capped: bool


class _OutOfMemoryError(DiscernError):
    pass


class LocalModel:
    """Callers take turns token by token, and nothing runs between two steps of a generator."""

    def __init__(self, name: str, network: Any, dialect: Dialect, max_tokens: int, timeout: float) -> None:
        self.name, self.network, self.dialect, self.max_tokens = name, network, dialect, max_tokens
        self._timeout = timeout
        self._context = getattr(network.config.get_text_config(), "max_position_embeddings", None)
        self._turn = threading.Lock()
        self._on_gpu = gpu.borrowing(self._drafts_or_failure)

    def stream(self, prompt: str) -> Generator[str, None, bool]:
        """The reply, piece by piece; returns whether the length cap cut it short."""
        ids = self.dialect.encode(prompt)
        if not self._fits(ids):
            raise self._too_long(ids)
        shown = 0
        with closing(self._drafts({0: ids}, None)) as drafts:
            for draft in drafts:
                if len(draft.text) > shown:
                    yield draft.text[shown:]
                    shown = len(draft.text)
        return draft.capped

    def complete(self, prompts: Sequence[str], until: Until | None = None) -> Generator[tuple[int, str], None, None]:
        """Each prompt's index and reply, from batches of like length that shrink if memory runs out."""
        rows = sorted(enumerate(map(self.dialect.encode, prompts)), key=lambda row: len(row[1]))
        waiting = {index: ids for index, ids in rows if self._fits(ids)}
        most = _BATCH_ROWS
        while waiting:
            batch = _first_batch(waiting, most)
            try:
                with closing(self._drafts(batch, until)) as drafts:
                    for draft in drafts:
                        if draft.done:
                            del waiting[draft.row]
                            yield draft.row, draft.text
            except _OutOfMemoryError:
                if len(batch) == 1:
                    raise
                most = len(batch) // 2
        if rows and not self._fits(longest := rows[-1][1]):
            raise self._too_long(longest)

    def _fits(self, ids: list[int]) -> bool:
        return self._context is None or len(ids) + self.max_tokens <= self._context

    def _too_long(self, ids: list[int]) -> DiscernError:
        return PromptRefusedError(
            f"提示词太长：{len(ids)} 个词元加上回答的 {self.max_tokens} 个，超过了语言模型的上限 "
            f"{self._context}。请缩短句子，或调小 --shots、--max-tokens。"
        )

    def _drafts(self, rows: Rows, until: Until | None) -> Generator[_Draft, None, None]:
        try:
            with closing(self._on_gpu(rows, until)) as results:
                for result in results:
                    if isinstance(result, DiscernError):
                        raise result
                    yield result
        except DiscernError:
            raise
        except Exception as error:  # Only ZeroGPU's own errors get here.
            raise DiscernError("暂时分配不到 GPU，或今天的 GPU 额度已用完。请稍后再试。") from error

    def _drafts_or_failure(self, rows: Rows, until: Until | None) -> Generator[_Draft | DiscernError, None, None]:
        """A failure is yielded, so that it survives ZeroGPU and no traceback keeps tensors alive."""
        try:
            yield from self._decode(rows, until)
            return
        except DiscernError as error:
            failure = DiscernError(str(error))
        except Exception as error:
            failure = explained(error, "语言模型运行出错")
        yield failure

    def _decode(self, rows: Rows, until: Until | None) -> Iterator[_Draft]:
        """One pass over the prompts, then one cached step per token for the rows that are still going."""
        batch = _Batch(self.network, list(rows.values()))
        replies: Rows = {row: [] for row in rows}
        while replies:
            if not self._turn.acquire(timeout=self._timeout):
                raise DiscernError(f"语言模型正忙，等了 {self._timeout:g} 秒仍未轮到。请稍后再试。")
            try:
                tokens = batch.step()
            finally:
                self._turn.release()
            drafts = [
                self._extend(row, ids, token, until) for (row, ids), token in zip(replies.items(), tokens, strict=True)
            ]
            yield from drafts
            batch.going = [place for place, draft in enumerate(drafts) if not draft.done]
            replies = {draft.row: replies[draft.row] for draft in drafts if not draft.done}

    def _extend(self, row: int, ids: list[int], token: int, until: Until | None) -> _Draft:
        stopped = token in self.dialect.stops
        if not stopped:
            ids.append(token)
        text, over = self.dialect.decode(ids)
        text = text.lstrip().rstrip("\ufffd")  # A character may still lack its last bytes.
        ended = stopped or over or bool(until and until(text))
        capped = not ended and len(ids) >= self.max_tokens
        return _Draft(row, text, ended or capped, capped)


class _Batch:
    """Left-padded rows and their attention cache. Rows not listed in `going` leave at the next step."""

    def __init__(self, network: Any, rows: list[list[int]]) -> None:
        width = max(map(len, rows))
        self.going = list(range(len(rows)))
        self._network, self._cache = network, None
        self._ids = torch.tensor([[0] * (width - len(row)) + row for row in rows], device=network.device)
        self._mask = self._ids.new_tensor([[0] * (width - len(row)) + [1] * len(row) for row in rows])

    @torch.inference_mode()
    def step(self) -> list[int]:
        """Each row's likeliest next token."""
        if self._cache is not None and len(self.going) < len(self._ids):
            going = self._ids.new_tensor(self.going)
            self._cache.reorder_cache(going)
            self._ids, self._mask = self._ids[going], self._mask[going]
        inputs = self._network.prepare_inputs_for_generation(
            self._ids,
            attention_mask=self._mask,
            position_ids=(self._mask.cumsum(1) - 1).clamp(min=0)[:, -self._ids.shape[1] :],
            cache=self._cache,
            use_cache=True,
            is_first_iteration=self._cache is None,
            logits_to_keep=1,
        )
        output = self._network(**inputs)
        self._cache = output.cache
        self._ids = output.logits[:, -1:].argmax(-1).to(self._mask.device)
        self._mask = torch.cat([self._mask, torch.ones_like(self._ids)], 1)
        return self._ids[:, 0].tolist()


def _first_batch(waiting: Rows, most: int) -> Rows:
    batch: Rows = {}
    for row, ids in waiting.items():
        if batch and (len(batch) == most or (len(batch) + 1) * len(ids) > _BATCH_TOKENS):
            break
        batch[row] = ids
    return batch


def explained(error: Exception, what: str) -> DiscernError:
    """A library's failure in a teacher's words. Its own message, which may quote a prompt, is left out."""
    if isinstance(error, MemoryError | torch.OutOfMemoryError) or "allocate memory" in str(error):
        return _OutOfMemoryError(
            f"{what}：显存或内存不足。请关闭占用它的程序，用 --llm 换一个更小的模型，或用 --llm-url 连接服务器。"
        )
    return DiscernError(f"{what}（{type(error).__name__}）。请确认 --llm 是 transformers 支持的对话模型，且文件完整。")
