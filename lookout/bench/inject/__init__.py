"""Seeded synthetic changes in a real history: would the detector have told?"""

from lookout.bench.inject.incidents import Incident, Replay, Step, rounds_for, steps_in
from lookout.bench.inject.tally import Tally, report_of

__all__ = ["Incident", "Replay", "Step", "Tally", "report_of", "rounds_for", "steps_in"]
