"""Template Filling and Output (§3.4): Figure 3's prompt, and the verdict in the model's reply."""

from collections.abc import Generator, Sequence
from contextlib import closing

from discern_core.errors import DiscernError
from discern_core.llm import ChatModel
from discern_core.llm.claims import opening_verdict, verdict_in
from discern_core.llm.prompts import slot
from discern_core.llm.replies import answers, repeats
from discern_core.schema import Example, Opinion

INSTRUCTION = "你是一个中文语义错误检测系统，能够识别句子中是否含有语义错误。"
# Table 2.
TEMPLATE_A = "请识别下列句子中是否含有语义错误，如果有请回答是，否则请回答否。"
TEMPLATE_B = "你的任务是检测以下句子中是否存在语义错误。若存在则回答是，若句子没有问题，则回答否。"


def prompt(sentence: str, examples: Sequence[Example], *, mined: bool = True, instruction: str = INSTRUCTION) -> str:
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
    for answer in answers(reply, prompt):
        for instruction in (INSTRUCTION, TEMPLATE_A, TEMPLATE_B):
            answer = answer.replace(instruction, "")
        if (verdict := verdict_in(answer)) is not None:
            return verdict
    return None


def judge(model: ChatModel, prompt: str) -> Generator[Opinion, None, None]:
    """The model's opinion, ever fuller; the last is `done`. Closing the generator stops the model."""
    reply, problem = "", None
    try:
        with closing(model.stream(prompt)) as pieces:
            while not repeats(reply):
                reply += next(pieces)
                yield Opinion(opening_verdict(reply), reply)
        problem = "语言模型开始重复同样的话，已停止生成。"
    except StopIteration as end:
        if end.value:
            problem = "回答达到长度上限，已截断。需要完整回答，请调大 --max-tokens。"
        elif not reply.strip():
            problem = "语言模型没有给出回答。请再试一次，或用 --llm 换一个模型。"
    except DiscernError as error:
        # The words before a failure may end anywhere, as in 是|否, so only a closed verdict counts.
        yield Opinion(opening_verdict(reply), reply, True, str(error))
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
    return opening_verdict(reply) is not None or repeats(reply)
