"""The paper's experiments (§4) on any labelled sentences, resumable after a kill."""

import json
import random
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

from discern_core.bank.index import Progress
from discern_core.corpora.csed import Labelled
from discern_core.encoder.runtime import choose_device
from discern_core.errors import DiscernError
from discern_core.evaluation import charts
from discern_core.evaluation.methods import Direct, Prompted, named
from discern_core.evaluation.metrics import classification
from discern_core.evaluation.results import Result, table
from discern_core.evaluation.trial import Trial
from discern_core.pipeline import Discern
from discern_core.storage import atomic


def run(
    discern: Discern,
    rows: Sequence[Labelled],
    out: Path,
    *,
    methods: Sequence[str] = (),
    sample: int = 0,
    progress: Progress | None = None,
) -> list[Result]:
    """Score `methods`, by default all that can run, and write the figures and each prediction to `out`.

    The log names each stage, and `progress` counts within it.
    """
    wanted = named(methods, bool(discern.llm or discern.llm_problem))
    direct = {name: method for name, method in wanted.items() if isinstance(method, Direct)}
    prompted = {name: method for name, method in wanted.items() if isinstance(method, Prompted)}
    model = discern.require_llm().name if prompted else None
    scored = balanced(rows, sample) if sample else rows
    if not scored:
        raise DiscernError("没有可评测的句子，请检查数据文件。")
    try:
        (out / "journal").mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise DiscernError(f"无法写入 {out}（{error.strerror}）。请用 --out 换一个文件夹。") from error

    trial = Trial(discern, [row.text for row in scored], out / "journal", progress or (lambda *_: None))
    if any(method.retrieval for method in prompted.values()):
        trial.retrieve([method for method in prompted.values() if method.retrieval], rows)
    predictions = {name: trial.decide(method) for name, method in direct.items()}
    predictions |= trial.ask(prompted) if prompted else {}

    truth = [row.faulty for row in scored]
    shots = {name: method.shots(discern.settings.shots) for name, method in prompted.items()}
    results = [
        Result(name, method.title, shots.get(name), classification(truth, predictions[name]))
        for name, method in wanted.items()
    ]
    record = _setup(discern, rows, scored) | {"model": model} | trial.facts
    record["results"] = [asdict(result) for result in results]
    lines = (
        {"text": row.text, "faulty": row.faulty}
        | {"predictions": {name: predictions[name][number] for name in wanted}}
        | trial.evidence(number)
        for number, row in enumerate(scored)
    )
    _write(out / "predictions.jsonl", "\n".join(json.dumps(line, ensure_ascii=False) for line in lines))
    _write(out / "results.json", json.dumps(record, ensure_ascii=False, indent=2))
    _write(out / "results.txt", table(results))
    charts.draw(results, model, out)
    return results


def balanced(rows: Sequence[Labelled], size: int) -> list[Labelled]:
    """A seeded sample, half faulty, in the rows' own order. A larger sample holds every smaller one."""
    order = random.Random(0).sample(range(len(rows)), len(rows))
    faulty, sound = ([number for number in order if rows[number].faulty == label] for label in (True, False))
    if size < 2 or size - size // 2 > len(faulty) or size // 2 > len(sound):
        raise DiscernError(
            f"无法抽出有语病、无语病各一半的 {size} 句：数据中各有 {len(faulty)} 句和 {len(sound)} 句。"
            "请调整 --sample（至少为 2），或不加它以评测全部句子。"
        )
    return [rows[number] for number in sorted(faulty[: size - size // 2] + sound[: size // 2])]


def _setup(discern: Discern, rows: Sequence[Labelled], scored: Sequence[Labelled]) -> dict[str, Any]:
    """What was measured, and with what. A server's address is left out: it may hold a password."""
    analyst, settings = discern.analyst, discern.settings
    return {
        "data": {
            "files": sorted({row.origin for row in rows} - {""}),
            "rows": len(rows),
            "scored": len(scored),
            "faulty": sum(row.faulty for row in scored),
        },
        "parser": {"name": analyst.parser.name, "key": analyst.parser.key},
        "detector": {"backbone": analyst.detector.config.backbone, "key": analyst.detector.key},
        "device": choose_device(settings.device),
        "settings": {name: getattr(settings, name) for name in ("max_tokens", "label", "decay", "normalize")},
    }


def _write(path: Path, content: str) -> None:
    with atomic(path) as scratch:
        scratch.write_text(content + "\n", encoding="utf-8")
