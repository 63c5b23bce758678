"""Markdown tables of figures."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from support.figures import Figures

MISSING = "-"
PEER_NAMES = {
    **{"pytorch": "PyTorch", "eager": "eager PyTorch", "compiled": "compiled PyTorch"},
    **{"onnxruntime": "ONNX Runtime", "clblast": "CLBlast", "openblas": "OpenBLAS"},
}


def number(value: float | None) -> str:
    """Three significant digits, or the whole part if that has more."""
    if value is None:
        return MISSING
    return f"{value:,.0f}" if value >= 99.95 else f"{value:#.3g}"


def ratio(numerator: float | None, denominator: float | None) -> float | None:
    return numerator / denominator if numerator and denominator else None


def times(value: float | None) -> str:
    return MISSING if value is None else f"{value:.2f}×"


def verdict(value: float | None, target: float | None, *, at_most: bool = False) -> str:
    """The target, and whether `value` missed it."""
    if target is None:
        return MISSING
    missed = value is not None and (value > target if at_most else value < target)
    return f"{'at most ' * at_most}{target:g}×{' **missed**' * missed}"


@dataclass
class Table:
    title: str
    heading: Sequence[str]
    rows: Sequence[Sequence[str]]

    def markdown(self) -> str:
        lines = [
            f"| {' | '.join(cells)} |\n" for cells in (self.heading, ["---"] * len(self.heading), *self.rows)
        ]
        return f"### {self.title}\n\n{''.join(lines)}\n"

    def for_users(self) -> "Table":
        """Without targets and empty columns, and with a device that all rows share in the title."""
        title, kept = self.title, []
        for index, name in enumerate(self.heading):
            cells = {row[index] for row in self.rows}
            if name == "device" and len(cells) == 1:
                title += f" ({cells.pop()})"
            elif name != "target" and cells != {MISSING}:
                kept.append(index)
        heading, *rows = ([cells[index] for index in kept] for cells in (self.heading, *self.rows))
        return Table(title, heading, rows)


def table(title: str, heading: Sequence[str], rows: Iterable[Sequence[str]]) -> list[Table]:
    """One table, or none if there are no rows."""
    listed = list(rows)
    return [Table(title, heading, listed)] if listed else []


@dataclass
class Comparison:
    """Two cases by name. `target` is the least speed-up wanted; `floor` is in microseconds."""

    label: str
    ours: str
    peer: str
    target: float | None = None
    floor: float | None = None


def comparison_table(title: str, figures: Figures, comparisons: Iterable[Comparison]) -> list[Table]:
    """A row for each comparison whose own case ran. The last part of the peer's name stands for the peer."""
    rows = []
    for each in comparisons:
        ours, peer = figures.time(each.ours), figures.time(each.peer)
        if ours is None:
            continue
        speedup = ratio(peer, ours)
        ratios = times(speedup), verdict(speedup, each.target)
        peer_name = each.peer.rpartition("/")[2]
        peer_cells = PEER_NAMES.get(peer_name, peer_name.replace("_", " ")), number(peer)
        rows.append(
            (each.label, number(ours), *peer_cells, *ratios, number(each.floor), figures.device(each.ours))
        )
    heading = "case", "lamina, µs", "peer", "peer, µs", "ratio", "target", "floor, µs", "device"
    return table(title, heading, rows)
