"""Whole reports against a plain classifier, their growth with the text, and the language model's verdicts."""

from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np
import torch
from transformers import AutoModelForSequenceClassification, AutoTokenizer, logging

from discern_core import llm
from discern_core.benchmark.bench import Bench, ratio, seconds, seconds_each
from discern_core.detector import network
from discern_core.detector.detector import Detector, detector_folder
from discern_core.encoder.alphabet import Alphabet
from discern_core.encoder.hub import BERT, fetch_encoder
from discern_core.encoder.runtime import TorchRunner, choose_device
from discern_core.evaluation.verdict_speed import llm_speed
from discern_core.pipeline import MAX_DOCUMENT, MAX_PASSAGE
from discern_core.text.plain import Plain

_MANY, _BATCH, _PROMPTS = 320, 32, 32


def speed(bench: Bench) -> Iterator[str]:
    """The baseline is bert-base-chinese in fp32, called as transformers' own examples call it."""
    folder, device = fetch_encoder(BERT), choose_device(bench.settings.device)
    logging.set_verbosity_error()
    tokenizer = AutoTokenizer.from_pretrained(folder)
    model = AutoModelForSequenceClassification.from_pretrained(folder).to(device).eval()

    @torch.inference_mode()
    def classify(texts: Sequence[str]) -> None:
        for first in range(0, len(texts), _BATCH):
            batch = tokenizer(texts[first : first + _BATCH], padding=True, truncation=True, return_tensors="pt")
            model(**batch.to(device)).logits.tolist()

    baseline = seconds_each(classify, ([text] for text in bench.fifties))
    yield ratio("One report", seconds_each(bench.discern.check, bench.fifties), baseline, 3)
    many = bench.sentences[:_MANY]
    ours, baseline = seconds(bench.discern.check_many, many), seconds(classify, many)
    yield ratio("check_many, per sentence", ours / len(many), baseline / len(many), 4)


def quantisation(bench: Bench) -> Iterator[str]:
    """The 8-bit detector against the same weights in fp32, on CSED-R's development set."""
    rows, folder = bench.csed.recognition("dev"), detector_folder(bench.settings.detector)
    quantised = Detector.load(str(folder), "cpu")
    config = quantised.config
    exact = Detector(TorchRunner(network.load(folder)), Alphabet(config.backbone), config, quantised.key)
    rows = sorted(rows, key=lambda row: len(row.text))
    texts, truth = [Plain.of(row.text).text for row in rows], [row.faulty for row in rows]
    batches = [texts[first : first + _BATCH] for first in range(0, len(texts), _BATCH)]
    ours, theirs = (
        np.array([reading.probability >= 0.5 for batch in batches for reading in detector.read(batch)])
        for detector in (quantised, exact)
    )
    yield (
        f"Accuracy on {len(rows):,} sentences: {(ours == truth).mean():.2%} in 8 bits, {(theirs == truth).mean():.2%} "
        f"in fp32 (target: within 0.5 points); {(ours == theirs).mean():.1%} of answers agree"
    )


def length(bench: Bench) -> Iterator[str]:
    """Ten times the text should take ten times as long."""
    text = "\n".join(bench.sentences * 2)
    check = partial(bench.discern.check_text, k=0)
    short, long = seconds(check, text[:MAX_PASSAGE]), seconds(check, text[:MAX_DOCUMENT])
    yield f"{MAX_PASSAGE:,} characters: {short:.1f} s; {MAX_DOCUMENT:,}: {long:.1f} s ({long / short:.1f} times)"


def verdicts(bench: Bench) -> Iterator[str]:
    """Batched 是 or 否 against `generate`, on the prompts of real reports."""
    if (model := llm.load(bench.settings)) is None:
        yield "Language model: not measured, since none is loaded"
        return
    prompts = [report.prompt for report in bench.discern.check_many(bench.fifties[:_PROMPTS]) if report.prompt]
    timed = llm_speed(model, prompts)
    line = ratio("Language-model verdicts", timed.fast_seconds / len(prompts), timed.generate_seconds / len(prompts), 3)
    yield f"{line}; {timed.agreement:.0%} agree, {timed.readable:.0%} readable"
