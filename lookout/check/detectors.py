"""The detectors that a configuration uses, and what the gate says of each."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache

from lookout.bench.gate import gate_holds
from lookout.errors import ConfigError
from lookout.model.detection import Comparison, Detector, Frugal, Verdict
from lookout.model.settings import Config
from lookout.model.watch import DEFAULT_DETECTOR, Watch
from lookout.plugins import bundled_detectors, load_detector

_load_bundled = cache(load_detector)


@dataclass(frozen=True)
class Detectors:
    config: Config
    own: dict[str, Detector]  # loaded now, so that the code that runs is the code that was scored
    broken: dict[str, str]
    holds: dict[str, str]

    @classmethod
    def of(cls, config: Config) -> "Detectors":
        own, broken = {}, {}
        for name in {watch.detector for watch in config.watches.values()} - set(bundled_detectors()):
            try:
                own[name] = load_detector(name)
            except ConfigError as error:
                broken[name] = str(error)
        gated = {watch.detector for watch in config.watches.values() if watch.gate} - set(broken)
        return cls(config, own, broken, gate_holds(sorted(gated), config.gate) if gated else {})

    def detector(self, watch: Watch) -> Detector:
        def bundled(comparison: Comparison) -> Verdict:  # loaded only once a page has changed
            return _load_bundled(watch.detector)(comparison)

        if watch.detector == DEFAULT_DETECTOR:
            return Frugal(bundled)
        return self.own.get(watch.detector, bundled)

    def hold(self, watch: Watch) -> str | None:
        return self.holds.get(watch.detector) if watch.gate else None

    def require_one_to_run(self, watches: Iterable[Watch]) -> None:
        reasons = {self.broken.get(watch.detector) or self.hold(watch) for watch in watches}
        if reasons and None not in reasons:
            raise ConfigError(
                f"No watch in {self.config.path} can run. " + " ".join(sorted(map(str, reasons)))
            )
