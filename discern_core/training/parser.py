"""Training the built-in parser: a whole BERT learns the treebank, then teaches a few layers."""

import hashlib
import json
import logging
import time
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from functools import partial
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import numpy as np
import torch
from torch.nn.functional import cross_entropy

from discern_core import parsing, paths
from discern_core.corpora import gsd as treebank
from discern_core.corpora import trees
from discern_core.encoder import adapter
from discern_core.encoder.hub import BERT
from discern_core.encoder.runtime import choose_device, padded
from discern_core.evaluation.parser import attachment
from discern_core.schema import Tree
from discern_core.storage import atomic

log = logging.getLogger(__name__)

TAGS = "a b c d e h i j k m n nd nh ni nl ns nt nz o p q r u v wp ws z".split()  # noqa: SIM905
RELATIONS = "ADV ATT CMP COO DBL FOB HED IOB LAD POB RAD SBV VOB WP".split()  # noqa: SIM905
SCHOOL_TREES = paths.ASSETS / "corpus" / "school-trees.txt"
_SCHOOL_COPIES = 3
_GOLD_COPIES = 4
_MASKED = 0.05
_IGNORED = -100
_PARSE_TOKENS = 12_000
_CHECKPOINT_SECONDS = 120


@dataclass(frozen=True)
class Schedule:
    """How one stage learns. `tokens` is the size of a batch."""

    epochs: int
    tokens: int
    encoder_rate: float
    head_rate: float


TEACHER = Schedule(epochs=14, tokens=2_200, encoder_rate=8e-5, head_rate=1.5e-3)
STUDENT = Schedule(epochs=10, tokens=9_000, encoder_rate=1.5e-3, head_rate=2e-3)


def train(
    out: Path,
    gsd: Path | None = None,
    texts: Sequence[str] = (),
    layers: int = 3,
    rank: int = 64,
    seed: int = 0,
    teacher: Schedule = TEACHER,
    student: Schedule = STUDENT,
    backbone: str = BERT,
) -> dict[str, float]:
    """Write a parser to `out` and return its dev scores. `texts` are plain sentences to learn from."""
    gold, dev = gold_trees(gsd), treebank.read(gsd, "dev")
    silver = parse(train_teacher(gold, dev, seed, teacher, backbone), texts) if texts else []
    return train_student(out, gold, silver, dev, layers, rank, seed, student, backbone, teacher)


def gold_trees(gsd: Path | None) -> list[Tree]:
    """The treebank's training split, with the school trees oversampled."""
    return treebank.read(gsd, "train") + trees.read(SCHOOL_TREES) * _SCHOOL_COPIES


def train_teacher(
    gold: Sequence[Tree], dev: Sequence[Tree], seed: int = 0, schedule: Schedule = TEACHER, backbone: str = BERT
) -> Any:
    """A fully fine-tuned model, for `parse`."""
    torch.manual_seed(seed)
    bert = adapter.pretrained(backbone)
    ltp = parsing.assemble(_config(bert, backbone, rank=0), _Backbone(bert))
    _fit(ltp, gold, schedule, seed, "teacher")
    log.info("teacher dev %s", attachment(partial(parse, ltp), dev))
    return ltp


def parse(ltp: Any, texts: Sequence[str]) -> list[Tree]:
    """The trees that a model in training gives plain `texts`, in their order."""
    found: dict[int, Tree] = {}
    for batch in _batches(np.array([len(text) for text in texts]), _PARSE_TOKENS):
        found |= zip(batch, parsing.decode(ltp, [texts[index] for index in batch]), strict=True)
    return [found[index] for index in range(len(texts))]


def train_student(
    out: Path,
    gold: Sequence[Tree],
    silver: Sequence[Tree],
    dev: Sequence[Tree],
    layers: int = 3,
    rank: int = 64,
    seed: int = 0,
    schedule: Schedule = STUDENT,
    backbone: str = BERT,
    teacher: Schedule = TEACHER,
) -> dict[str, float]:
    """Write a folder for `Parser.load` and return its dev scores. `teacher` goes into the recipe."""
    torch.manual_seed(seed)
    bert = adapter.pretrained(backbone, layers)
    adapter.attach(bert, rank)
    config = _config(bert, backbone, rank)
    ltp = parsing.assemble(config, _Backbone(bert))
    _fit(ltp, [*gold] * _GOLD_COPIES + [*silver], schedule, seed, "student")
    adapter.save(bert, out)
    heads = ltp.model.task_heads.state_dict(prefix="task_heads.")
    torch.save({name: weight.half().cpu() for name, weight in heads.items()}, out / parsing.WEIGHTS)
    (out / parsing.CONFIG).write_text(json.dumps(config, indent=1) + "\n", encoding="utf-8")
    scores = attachment(partial(parse, ltp), dev)
    log.info("student dev %s", scores)
    recipe = {
        "seed": seed,
        "gsd_commit": treebank.COMMIT,
        "trees": {"gold": len(set(gold)), "silver": len(silver)},
        "copies": {"school": _SCHOOL_COPIES, "gold": _GOLD_COPIES},
        "teacher": asdict(teacher) if silver else None,
        "student": asdict(schedule),
        "device": ltp.device.type,
        "dev": scores,
    }
    (out / "recipe.json").write_text(json.dumps(recipe, indent=1) + "\n", encoding="utf-8")
    return scores


class _Backbone(torch.nn.Module):
    """A BERT as LTP calls it. Only it runs in bf16, which LTP's decoding cannot read."""

    def __init__(self, bert: torch.nn.Module) -> None:
        super().__init__()
        self.bert = bert

    def forward(self, input_ids: torch.Tensor, attention_mask: torch.Tensor) -> SimpleNamespace:
        with torch.autocast("cuda", torch.bfloat16, enabled=input_ids.is_cuda):
            states = self.bert(input_ids=input_ids, attention_mask=attention_mask).last_hidden_state
        return SimpleNamespace(last_hidden_state=states.float())


def _config(bert: Any, backbone: str, rank: int) -> dict[str, Any]:
    def part(path: str, **options: Any) -> dict[str, Any]:
        return {"_ltp_target_": f"ltp_core.models.{path}", **options}

    head = partial(part, input_size=bert.config.hidden_size)
    heads = {
        "cws": head("components.token.MLPTokenClassifier", num_labels=2),
        "pos": head("components.token.MLPTokenClassifier", num_labels=len(TAGS)),
        "dep": head(
            "components.graph.BiaffineClassifier", num_labels=len(RELATIONS), arc_hidden_size=200, rel_hidden_size=64
        ),
    }
    processors = {"cws": "TokenOnly", "pos": "WordsOnly", "dep": "WordsWithHead"}
    processor = {task: part(f"processor.{name}") for task, name in processors.items()}
    return {
        "nerual": True,
        "encoder": {"name": backbone, "layers": bert.config.num_hidden_layers, "rank": rank},
        "model": part("ltp_model.LTPModule", processor=processor, heads=heads),
        "vocabs": {"cws": ["I-W", "B-W"], "pos": TAGS, "dep": RELATIONS},
    }


def _batches(lengths: np.ndarray, tokens: int) -> list[list[int]]:
    """Indexes in groups of like length, each of about `tokens` once padded."""
    batches: list[list[int]] = []
    for index in np.argsort(lengths, kind="stable").tolist():
        if not batches or (len(batches[-1]) + 1) * (lengths[index] + 2) > tokens:
            batches.append([])
        batches[-1].append(index)
    return batches


def _targets(tree: Tree) -> np.ndarray:
    """A row for each word: its start, tag, head and relation."""
    starts = [start for start, _ in tree.spans]
    tags, relations = map(TAGS.index, tree.tags), map(RELATIONS.index, tree.relations)
    return np.array([starts, [*tags], tree.heads, [*relations]], np.int16).T


def _loss(ltp: Any, rows: Sequence[np.ndarray], targets: Sequence[np.ndarray]) -> torch.Tensor:
    ids, mask = padded(rows, ltp.device)  # type: ignore[arg-type]
    table = np.full((len(rows), max(map(len, targets)), 4), _IGNORED)
    for row, target in zip(table, targets, strict=True):
        row[: len(target)] = target
    starts, tags, heads, relations = torch.from_numpy(table).to(ltp.device).unbind(-1)
    is_word, is_character, starts = starts >= 0, mask[:, 2:], starts.clamp(min=0)
    _, hidden, _ = ltp.tokenizer.alphabet.encode(["[MASK]"])
    ids[:, 1:-1].masked_fill_(is_character & (torch.rand_like(is_character.float()) < _MASKED), hidden)
    outputs = ltp.model.backbone(ids, mask)
    cws, pos, dep = (
        ltp.model.task_heads[task](*ltp.model.processor[task](outputs, mask, starts, is_word))
        for task in ("cws", "pos", "dep")
    )
    begins = torch.zeros_like(ids[:, 2:]).scatter_(1, starts, 1).masked_fill(~is_character, _IGNORED)
    is_head = torch.cat([is_word[:, :1], is_word], 1)
    arcs = dep.arc_logits[:, 1:].masked_fill(~is_head[:, None], -1e4)
    chosen = heads.clamp(min=0)[..., None, None].expand(-1, -1, 1, len(RELATIONS))
    labels = dep.rel_logits[:, 1:].gather(2, chosen).squeeze(2)
    pairs = ((cws.logits, begins), (pos.logits, tags), (arcs, heads), (labels, relations))
    return torch.stack([cross_entropy(logits.flatten(0, 1), gold.flatten()) for logits, gold in pairs]).sum()


def _fit(ltp: Any, examples: Sequence[Tree], schedule: Schedule, seed: int, stage: str) -> None:
    """Train in place, from the checkpoint of an interrupted run of the same job if there is one."""
    alphabet = ltp.tokenizer.alphabet
    rows = [np.array(alphabet.encode("".join(tree.words))) for tree in examples]
    targets = [_targets(tree) for tree in examples]
    model = ltp.model
    # Random biaffine weights start with scores so large that the first steps only undo them.
    torch.nn.init.zeros_(model.task_heads["dep"].arc_atten.weight)
    torch.nn.init.zeros_(model.task_heads["dep"].rel_atten.weight)
    # cuDNN's attention plans anew for every shape, and no two batches here share one.
    torch.backends.cuda.enable_cudnn_sdp(False)
    ltp.to(choose_device("auto")).train()
    weights = adapter.trained(model)
    groups = [
        {"params": [*adapter.trained(model.backbone).values()], "lr": schedule.encoder_rate},
        {"params": [*model.task_heads.parameters()], "lr": schedule.head_rate},
    ]
    optimizer = torch.optim.AdamW(groups, betas=(0.9, 0.98), fused=True)
    random = np.random.default_rng(seed)
    lengths = np.array([len(row) for row in rows])
    plan: list[list[int]] = []
    for _ in range(schedule.epochs):
        batches = _batches(lengths * random.uniform(0.9, 1.1, len(rows)), schedule.tokens)
        plan += [batches[index] for index in random.permutation(len(batches))]

    job = repr((schedule, seed, [weight.shape for weight in weights.values()])).encode()
    digest = hashlib.sha256(job + b"".join(array.tobytes() for array in (*rows, *targets))).hexdigest()
    checkpoint = paths.cache() / "training" / f"parser-{stage}-{digest[:16]}.pt"
    done = 0
    if checkpoint.exists():
        done, state, optimizer_state = torch.load(checkpoint, map_location=ltp.device)
        model.load_state_dict(state, strict=False)
        optimizer.load_state_dict(optimizer_state)

    started = saved = time.monotonic()
    for step, batch in enumerate(plan[done:], done + 1):
        pace = min(step / (0.06 * len(plan)), (len(plan) + 1 - step) / (0.94 * len(plan)), 1)
        for group, rate in zip(optimizer.param_groups, (schedule.encoder_rate, schedule.head_rate), strict=True):
            group["lr"] = rate * pace
        loss = _loss(ltp, [rows[index] for index in batch], [targets[index] for index in batch])
        loss.backward()
        torch.nn.utils.clip_grad_norm_(weights.values(), 1.0)
        optimizer.step()
        optimizer.zero_grad()
        if step % 200 == 0:
            seconds = time.monotonic() - started
            log.info("%s %d/%d loss %.3f %.0fs", stage, step, len(plan), loss.item(), seconds)
        if time.monotonic() - saved > _CHECKPOINT_SECONDS:
            with atomic(checkpoint) as scratch:
                torch.save((step, weights, optimizer.state_dict()), scratch)
            saved = time.monotonic()
    checkpoint.unlink(missing_ok=True)
    ltp.eval()
