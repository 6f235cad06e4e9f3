"""A visitor's own bank, which is kept in memory for that visit alone."""

from pathlib import Path

from discern_core import files, render
from discern_core.bank import table
from discern_core.bank.bank import Bank
from discern_core.bank.index import Progress
from discern_core.errors import DiscernError
from discern_core.pipeline import Discern
from discern_core.web.events import Call, Events, Job, Updates, slot, waiting, with_progress
from discern_core.web.visits import Visit, claim, url

MAX_ROWS = 2_000


class OwnBank:
    """A failed or cancelled import leaves the earlier bank in use."""

    def __init__(self, discern: Discern, events: Events) -> None:
        self.discern = discern
        limits = {"suffixes": table.SUFFIXES, "rows": MAX_ROWS, "max_bytes": files.MAX_BYTES}
        chooser = slot("own-upload", render.html("own-upload", **limits))
        self.said, self.own = slot("own-said"), slot("own")
        self.job = Job(events, "bank", [self.said, self.own], "bank")
        triggers = [chooser.click, self.said.click, self.own.click]
        events.on(triggers, self._act, [], [self.said, self.own, self.job.ticket])

    def _act(self, call: Call) -> Updates:
        visit, act = call.visit, call.data["act"]
        if act == "upload":
            path = claim(call.data["files"][0], visit.folder("bank"))
            yield {self.said: waiting()} | self.job.start(visit, self._import(visit, path))
        elif act == "template":
            table.template(path := visit.folder("table") / "例句模板.xlsx")
            yield {self.said: _offer("一行填一个病句，填好后传上来。", path)}
        elif act == "export":
            table.write(required(visit).examples, path := visit.folder("table") / "我的例句.xlsx")
            yield {self.said: _offer("已导出。", path)}
        elif act == "forget":
            visit.bank = None
            yield {self.said: "", self.own: ""}
        elif self.job.stop(visit):
            visit.discard("bank")
            yield {self.said: render.notice("已取消。", "plain")}

    def _import(self, visit: Visit, path: Path) -> Updates:
        def work(progress: Progress) -> tuple[Bank | None, list[str]]:
            try:
                imported = table.read(path)
            finally:
                path.unlink(missing_ok=True)
            if (count := len(imported.examples)) > MAX_ROWS:
                raise DiscernError(
                    f"表里有 {count:,} 句，网页上最多导入 {MAX_ROWS:,} 句。"
                    "请删减后再传，或在自己的电脑上用 `discern bank add` 导入。"
                )
            return self.discern.library.private(imported.examples, progress) if count else None, imported.problems

        bank, problems = yield from with_progress(self.said, "正在导入", work)
        visit.bank = bank or visit.bank
        yield {
            self.said: "" if bank else render.notice("没有一行能导入，请按下面的说明修改。"),
            self.own: render.html("own", bank=visit.bank, problems=problems),
        }


def required(visit: Visit) -> Bank:
    """The visitor's own bank, for work that cannot do without one."""
    if visit.bank is None:
        raise DiscernError("还没有自己的例句，请先在“我的例句”里传一张表。")
    return visit.bank


def _offer(message: str, path: Path) -> str:
    return render.html("download", message=message, url=url(path), name=f"下载{path.name}")
