"""Holds back detectors that score too low. A score is worked out once for each version of code and corpus."""

import hashlib
import json
import os
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from lookout.config import files as bundled
from lookout.config.files import cache_folder, installed_version
from lookout.config.plugins import detector_source, load_detector
from lookout.model.errors import ConfigError
from lookout.model.settings import Gate

KEPT_SCORES = 200


class GateScore(NamedTuple):
    precision: float | None  # None: it raised no alert
    recall: float | None  # None: the corpus has no meaningful pair
    error: str | None  # the first time that the detector itself failed


def gate_holds(detectors: Iterable[str], gate: Gate) -> dict[str, str]:
    """A message for each detector below the gate. Raises ConfigError for a bad corpus or detector."""
    names = list(dict.fromkeys(detectors))
    if not names or not (gate.min_precision or gate.min_recall):
        return {}
    scores = _scores(names, gate.corpus or bundled.CORPUS)
    return {name: _message(name, score, gate) for name, score in scores.items() if not passes(score, gate)}


def passes(score: GateScore, gate: Gate) -> bool:
    bars = ((score.precision, gate.min_precision), (score.recall, gate.min_recall))
    return all(figure is None or figure >= bar for figure, bar in bars)


def _scores(detectors: Iterable[str], corpus: Path) -> dict[str, GateScore]:
    common, folder = installed_version(bundled.DETECTORS, corpus).encode(), cache_folder() / "gate"
    entries = {
        name: folder / hashlib.sha256(common + detector_source(name)).hexdigest()[:32] for name in detectors
    }
    scores = {name: score for name, entry in entries.items() if (score := _read_cache(entry))}
    if unknown := [name for name in entries if name not in scores]:
        fresh = _measure(unknown, corpus)
        # A failure may be caused by something outside the hash, such as a package that is not installed yet.
        _write_cache(folder, {entries[name]: score for name, score in fresh.items() if not score.error})
        scores |= fresh
    return scores


def _measure(names: list[str], corpus: Path) -> dict[str, GateScore]:
    # A start with cached scores should not load the readers and the judge.
    from lookout.bench.corpus import load_corpus
    from lookout.bench.scores import score_corpus

    sources = load_corpus(corpus)
    if all(pair.meaningful is None for source in sources for pair in source.pairs):
        raise ConfigError(
            f"The gate's corpus {corpus} has no labelled pair. Label some, or remove `corpus` from [gate]."
        )
    scores = score_corpus(sources, {name: load_detector(name) for name in names}, hidden_text=False)
    return {s.name: GateScore(s.total.precision, s.total.recall, next(iter(s.errors), None)) for s in scores}


def _read_cache(entry: Path) -> GateScore | None:
    try:
        figures = json.loads(entry.read_bytes())
        precision, recall = (None if figure is None else float(figure) for figure in figures)
    except (OSError, ValueError, TypeError):
        return None
    return GateScore(precision, recall, None)


def _write_cache(folder: Path, scores: Mapping[Path, GateScore]) -> None:
    # Without a cache the gate still works, only slower. An entry cut short is not JSON, and is redone.
    with suppress(OSError):
        folder.mkdir(parents=True, exist_ok=True)
        for entry, score in scores.items():
            entry.write_text(json.dumps([score.precision, score.recall]), encoding="ascii")
        for stale in sorted(folder.iterdir(), key=os.path.getmtime)[:-KEPT_SCORES]:
            stale.unlink()


def _message(name: str, score: GateScore, gate: Gate) -> str:
    precision, recall = ("unknown" if each is None else f"{each:.3f}" for each in score[:2])
    corpus = gate.corpus or "the shipped corpus"
    failure = f" On some pages {score.error}." if score.error else ""
    return (
        f"The detector '{name}' has precision {precision} and recall {recall} on {corpus}; the gate asks for "
        f"{gate.min_precision:g} and {gate.min_recall:g}.{failure} Its watches raise no change alerts. "
        "Choose another detector, or set `gate = false` on the watch to use it anyway."
    )
