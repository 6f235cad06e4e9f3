"""The 文档 tab: files in, marked files out."""

import shutil
from pathlib import Path

from discern_core import files, render
from discern_core.bank.index import Progress
from discern_core.errors import DiscernError
from discern_core.office.results import Review
from discern_core.office.review import MAX_FILES, SUFFIXES, review
from discern_core.pipeline import MAX_DOCUMENT, Discern
from discern_core.web.events import Call, Events, Job, Updates, encodable, slot, waiting, with_progress
from discern_core.web.visits import claim, url


class DocumentsTab:
    """Choosing files starts their review. A visit keeps only its latest results."""

    def __init__(self, discern: Discern, events: Events) -> None:
        self.discern = discern
        limits = {"files": MAX_FILES, "max_bytes": files.MAX_BYTES, "characters": MAX_DOCUMENT}
        chooser = slot("upload", render.html("upload", suffixes=SUFFIXES, **limits))
        self.result = slot("review")
        self.job = Job(events, "documents", [self.result], "documents")
        events.on([chooser.click], self._receive, [], [self.result, self.job.ticket])
        events.on([self.result.click], self._cancel, [], [self.result])

    def _receive(self, call: Call) -> Updates:
        self.job.stop(call.visit)
        folder = call.visit.folder("documents")
        (folder / "in").mkdir()
        paths, refused = [], []
        for number, upload in enumerate(call.data["files"][: 10 * MAX_FILES]):
            try:
                paths.append(claim(upload, folder / "in" / str(number)))
            except DiscernError as error:
                refused.append((encodable(upload.get("name")), str(error)))
        if not paths:
            raise DiscernError("".join(f"{name}：{problem}" for name, problem in refused[:3]) or "请选择文件。")
        yield {self.result: waiting()} | self.job.start(call.visit, self._review(paths, refused, folder))

    def _review(self, paths: list[Path], refused: list[tuple[str, str]], folder: Path) -> Updates:
        def work(progress: Progress) -> Review:
            try:
                return review(self.discern, paths, folder / "out", progress)
            finally:
                shutil.rmtree(folder / "in", ignore_errors=True)

        done = yield from with_progress(self.result, f"正在检查 {len(paths)} 个文件", work)
        yield {self.result: render.html("review", review=done, refused=refused, url=url)}

    def _cancel(self, call: Call) -> Updates:
        if self.job.stop(call.visit):
            call.visit.discard("documents")
            yield {self.result: render.notice("已取消，上传的文件已删除。", "plain")}
