"""Template Filling and Output (§3.4): Figure 3's prompt, and the verdict in the model's reply."""

import re
from collections.abc import Generator, Sequence
from contextlib import closing

from discern_core.errors import DiscernError
from discern_core.llm import ChatModel
from discern_core.llm.prompts import slot
from discern_core.llm.replies import after_thinking, answers, claim, repeats
from discern_core.schema import Example, Opinion
from discern_core.taxonomy import type_named_in

INSTRUCTION = "你是一个中文语义错误检测系统，能够识别句子中是否含有语义错误。"
# Table 2.
TEMPLATE_A = "请识别下列句子中是否含有语义错误，如果有请回答是，否则请回答否。"
TEMPLATE_B = "你的任务是检测以下句子中是否存在语义错误。若存在则回答是，若句子没有问题，则回答否。"

_DRESSING = r"[\s*#>`\"“「【\[]{0,16}"
_LABEL = r"(?:Output|Answer|输出|答案|回答|答|结论|判断|结果)"
# 是 and 否 are verdicts only as whole words: not in 是否, 是一个, 否定, 否则 or 是/否.
_WORD = r"(是|否|yes|no(?! ))"
_WORD_END = r"[\s。，,.！!：:；;（(—*`\"”」】\]]"
_OPENING = re.compile(rf"{_DRESSING}(?:{_LABEL}\**[:：]{_DRESSING})?{_WORD}{_WORD_END}", re.I)
_STATED = re.compile(
    rf"(?:(?:{_LABEL}|错误|语病)\**(?:[:：？?]|应?该?[是为][:：]?)|^(?={_DRESSING}[是否][*。 ]*$))"
    rf"{_DRESSING}{_WORD}(?={_WORD_END})(?![”\"」]? ?[或和还/、])",
    re.I | re.MULTILINE,
)
_NOD = re.compile(
    rf"{_DRESSING}(?:{_LABEL}[:：] ?)?(?:(是的|有|存在)|不是的?|没有|不存在|无){_WORD_END}", re.I
)
_TYPE_LINE = re.compile(r"错误类型\**[:：](.*)")


def prompt(
    sentence: str, examples: Sequence[Example], *, mined: bool = True, instruction: str = INSTRUCTION
) -> str:
    """Figure 3. Without `mined` the examples have no type or reason: the paper's "w/o SEMM"."""
    lines = [instruction]
    for example in examples:
        lines.append(f"Input: {slot(example.text)}")
        if mined and example.type:
            lines.append(f"语义错误类型: {slot(example.type)}")
        if mined and example.reason:
            lines.append(f"原因: {slot(example.reason)}")
        lines.append("Output: 是")
    return "\n".join([*lines, f"Input: {slot(sentence)}", "Output:"])


def read_verdict(reply: str, prompt: str = "") -> bool | None:
    """Whether a reply finds an error; None if it does not say. `prompt` helps tell answer from echo."""
    if (verdict := _opening_verdict(reply + "\n")) is not None:
        return verdict
    for answer in answers(reply, prompt):
        for instruction in (INSTRUCTION, TEMPLATE_A, TEMPLATE_B):
            answer = answer.replace(instruction, "")
        if (verdict := _verdict_in(answer + "\n")) is not None:
            return verdict
    return None


def judge(model: ChatModel, prompt: str) -> Generator[Opinion, None, None]:
    """The model's opinion, ever fuller; the last is `done`. Closing the generator stops the model."""
    reply, problem = "", None
    try:
        with closing(model.stream(prompt)) as pieces:
            while not repeats(reply):
                reply += next(pieces)
                yield Opinion(_opening_verdict(reply), reply)
        problem = "语言模型开始重复同样的话，已停止生成。"
    except StopIteration as end:
        if end.value:
            problem = "回答达到长度上限，已截断。需要完整回答，请调大 --max-tokens。"
        elif not reply.strip():
            problem = "语言模型没有给出回答。请再试一次，或用 --llm 换一个模型。"
    except DiscernError as error:
        # The words before a failure may end anywhere, as in 是|否, so only a closed verdict counts.
        yield Opinion(_opening_verdict(reply), reply, True, str(error))
        return
    except Exception as error:
        yield Opinion(None, reply, True, f"语言模型出错（{type(error).__name__}）。请再试一次。")
        return
    yield Opinion(read_verdict(reply, prompt), reply, True, problem)


def verdicts(model: ChatModel, prompts: Sequence[str]) -> Generator[tuple[int, bool | None], None, None]:
    """Each prompt's index and verdict. A reply that opens with its verdict is generated no further."""
    with closing(model.complete(prompts, _is_settled)) as replies:
        for index, reply in replies:
            yield index, read_verdict(reply, prompts[index])


def _is_settled(reply: str) -> bool:
    return _opening_verdict(reply) is not None or repeats(reply)


def _opening_verdict(reply: str) -> bool | None:
    """A verdict that opens the answer and is closed by a mark. No later word of the answer overrules it."""
    opening = _OPENING.match(after_thinking(reply))
    return _means_error(opening[1]) if opening else None


def _means_error(word: str) -> bool:
    return word.lower() in ("是", "yes")


def _verdict_in(answer: str) -> bool | None:
    if stated := _STATED.search(answer):
        return _means_error(stated[1])
    if (claimed := claim(answer)) is not None:
        return claimed
    if (line := _TYPE_LINE.search(answer)) and type_named_in(line[1]):
        return True
    # These come last because 是的 also opens "是的，这句话没有语病".
    nod = _NOD.match(answer)
    return bool(nod[1]) if nod else None
