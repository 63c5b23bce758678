"""The measurements of one run or of several, by case name."""

import json
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path


@dataclass
class Figure:
    """One case's time, the device that it ran on, and whatever else it reported."""

    microseconds: float
    device: str
    counters: dict[str, float] = field(default_factory=dict)
    kernels: list[str] = field(default_factory=list)


@dataclass
class Figures:
    """Holds lamina's figures and the peers'. `pattern` selects the cases; `programs` is a folder."""

    pattern: str = "."
    seconds: float = 0.2
    programs: str = "."
    cases: dict[str, Figure] = field(default_factory=dict)
    failures: dict[str, str] = field(default_factory=dict)
    software: list[str] = field(default_factory=list)
    runs: Sequence["Figures"] = ()

    @staticmethod
    def load(path: Path) -> "Figures":
        stored = json.loads(path.read_text())
        cases = {name: Figure(**figure) for name, figure in stored.pop("cases").items()}
        return Figures(**stored, cases=cases)

    @staticmethod
    def median_of(runs: Sequence["Figures"]) -> "Figures":
        """Of an even number of times, the longer of the middle two."""
        hosts = {each: set(each.split(", ")) for run in runs for each in run.software}
        fullest = [
            each for each, parts in hosts.items() if not any(parts < other for other in hosts.values())
        ]
        merged = Figures(runs=runs, software=sorted(fullest))
        for name in dict.fromkeys(name for run in runs for name in run.cases):
            timed = sorted(
                (run.cases[name] for run in runs if name in run.cases), key=lambda each: each.microseconds
            )
            merged.cases[name] = timed[len(timed) // 2]
        merged.failures = {name: error for run in runs for name, error in run.failures.items()}
        return merged

    def wants(self, name: str) -> bool:
        return re.search(self.pattern, name) is not None

    def measure(self, name: str, timer: Callable[..., Figure], *arguments: object) -> None:
        """Records `timer(*arguments, seconds=...)` if the name is wanted. A failure ends that case alone."""
        if not self.wants(name):
            return
        try:
            self.cases[name] = timer(*arguments, seconds=self.seconds)
        except Exception as error:  # Each framework has exceptions of its own.
            self.failures[name] = repr(error)

    def time(self, name: str) -> float | None:
        """Microseconds, or None if the case did not run."""
        return self.cases[name].microseconds if name in self.cases else None

    def counter(self, name: str, counter: str) -> float | None:
        return self.cases[name].counters.get(counter) if name in self.cases else None

    def device(self, name: str) -> str:
        return self.cases[name].device if name in self.cases else ""
