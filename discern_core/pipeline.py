"""The one object that every interface calls."""

from collections.abc import Generator, Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, field, replace
from itertools import islice

from scipy.special import logit, softmax

from discern_core import tfo
from discern_core.analysis import BATCH, BLANK, Analysis, Analyst
from discern_core.bank.bank import Bank
from discern_core.bank.index import Progress
from discern_core.bank.library import Library
from discern_core.errors import DiscernError
from discern_core.llm import ChatModel
from discern_core.llm.replies import repeats
from discern_core.schema import Answer, Finding, Opinion, Passage, Report
from discern_core.search import Search, mine
from discern_core.settings import Settings
from discern_core.text import passage
from discern_core.text.plain import NUMERAL, is_visible
from discern_core.text.questions import Question
from discern_core.text.sentences import Segment

MAX_PASSAGE = 20_000
MAX_DOCUMENT = 200_000


@dataclass
class Discern:
    """Serves any number of threads.

    Its methods take `k` and `method` for one call, `bank` for a caller's own examples, and `llm=False`
    to leave the language model out. `status` says what is still loading or failed to load.
    """

    analyst: Analyst
    library: Library
    settings: Settings
    llm: ChatModel | None = None
    llm_problem: str | None = None
    status: dict[str, str] = field(default_factory=dict)

    def check(
        self, text: str, k: int | None = None, *, method: str | None = None, bank: Bank | None = None, llm: bool = True
    ) -> Report:
        """The whole report on one sentence."""
        *_, report = self.stream(text, k, method=method, bank=bank, llm=llm)
        return report

    def stream(
        self, text: str, k: int | None = None, *, method: str | None = None, bank: Bank | None = None, llm: bool = True
    ) -> Generator[Report, None, None]:
        """Ever fuller reports on one sentence. Closing the generator stops the language model."""
        require_text(text, MAX_PASSAGE)
        search = self._search(k, method, bank)
        [analysis] = self.analyst.analyse([text])
        yield search.recall(analysis)[0]
        if analysis.query is None:
            return
        report, chosen = search.complete(analysis)
        yield report
        if not llm or not (self.llm or self.llm_problem):
            return
        try:
            if mine(model := self.require_llm(), chosen):
                yield (report := search.complete(analysis)[0])
        except DiscernError as error:
            yield replace(report, llm=Opinion(done=True, problem=str(error)))
            return
        with closing(tfo.judge(model, report.prompt or "")) as opinions:
            yield from (replace(report, llm=opinion) for opinion in opinions)

    def check_many(
        self,
        sentences: Iterable[str],
        k: int | None = None,
        *,
        method: str | None = None,
        bank: Bank | None = None,
        llm: bool = True,
    ) -> list[Report]:
        """A report for each sentence, in batches. A blank one is skipped, not refused."""
        return list(self._reports(sentences, self._search(k, method, bank), llm))

    def check_text(
        self,
        text: str,
        k: int | None = None,
        *,
        method: str | None = None,
        bank: Bank | None = None,
        llm: bool = True,
        segments: Sequence[Segment] | None = None,
        questions: Sequence[Question] = (),
        progress: Progress | None = None,
    ) -> Passage:
        """Check each sentence of a text and answer its questions. Unless `segments` are given, it is split."""
        require_text(text, MAX_DOCUMENT)
        segments, questions = passage.read(text) if segments is None else (segments, questions)
        wanted = (text[segment.start : segment.end] for segment in segments if not segment.skip)
        checked = self._reports(wanted, self._search(k, method, bank), llm)
        reports = []
        for segment in segments:
            report = Report(text[segment.start : segment.end], note=segment.skip) if segment.skip else next(checked)
            labelled = tuple(_labelled(finding, report.text, segment.label) for finding in report.findings)
            reports.append(replace(report, start=segment.start, label=segment.label, findings=labelled))
            if progress:
                progress(len(reports), len(segments))
        by_start = {report.start: report for report in reports}
        answers = tuple(_answer(question, by_start) for question in questions)
        for question, answer in zip(questions, answers, strict=True):
            for option in question.options:
                chance = dict(answer.ranking)[option.label or ""]
                by_start[option.start] = replace(by_start[option.start], answer=chance)
        return Passage(text, tuple(by_start.values()), answers)

    def require_llm(self) -> ChatModel:
        """The language model, for work that cannot do without one."""
        if self.llm is None:
            raise DiscernError(self.llm_problem or "这需要语言模型：请加上 --llm 名称或 --llm-url 地址。")
        return self.llm

    def _search(self, k: int | None, method: str | None, bank: Bank | None) -> Search:
        settings = replace(self.settings, k=self.settings.k if k is None else k, method=method or self.settings.method)
        return Search([*([bank] if bank else []), *self.library.banks.values()], settings)

    def _reports(self, sentences: Iterable[str], search: Search, llm: bool) -> Iterator[Report]:
        remaining = iter(sentences)
        while batch := list(islice(remaining, BATCH)):
            for sentence in batch:
                require_length(sentence, MAX_DOCUMENT)
            analyses = self.analyst.analyse(batch)
            if llm and (self.llm or self.llm_problem):
                yield from self._consulted(analyses, search)
            else:
                yield from (search.complete(analysis)[0] for analysis in analyses)

    def _consulted(self, analyses: Sequence[Analysis], search: Search) -> list[Report]:
        reports, chosen = map(list, zip(*map(search.complete, analyses), strict=True))
        opinions: dict[str, Opinion] = {}
        failure = None
        try:
            if mine(model := self.require_llm(), [choice for some in chosen for choice in some]):
                reports = [search.complete(analysis)[0] for analysis in analyses]
            prompts = list(dict.fromkeys(report.prompt for report in reports if report.prompt))
            for index, reply in model.complete(prompts, repeats):
                opinions[prompts[index]] = Opinion(tfo.read_verdict(reply, prompts[index]), reply, True)
        except DiscernError as error:
            failure = Opinion(done=True, problem=str(error))
        return [replace(r, llm=opinions.get(r.prompt, failure)) if r.prompt else r for r in reports]


def require_length(text: str, limit: int) -> None:
    """Refuse what is not text, or too much of it."""
    if not isinstance(text, str):
        raise DiscernError(f"要检查的须是文字，不能是 {type(text).__name__}。")
    if len(text) > limit:
        raise DiscernError(f"文字太长（{len(text):,} 字），一次最多检查 {limit:,} 字，请分成几次检查。")


def require_text(text: str, limit: int) -> None:
    """Refuse a blank or over-long text."""
    require_length(text, limit)
    if not any(map(is_visible, text)):
        raise DiscernError(BLANK)


def _labelled(finding: Finding, sentence: str, label: str | None) -> Finding:
    numerals = NUMERAL.findall(sentence, 0, finding.start)
    return replace(finding, label=numerals[-1] if numerals else label)


def _answer(question: Question, reports: dict[int, Report]) -> Answer:
    """If exactly one option is the odd one out, each one's chance follows from the detector's odds."""
    odds = logit([reports[option.start].probability or 0.5 for option in question.options])
    chances = softmax(odds if question.asks_for_error else -odds).tolist()
    ranking = zip((option.label or "" for option in question.options), chances, strict=True)
    return Answer(question.start, question.asks_for_error, tuple(sorted(ranking, key=lambda pair: -pair[1])))
