"""The peers and the tables of bench_networks."""

import tempfile
from dataclasses import dataclass, replace
from pathlib import Path

from support import onnxruntime_peer, programs, torch_peer
from support.chart import line_chart
from support.figures import Figures
from support.tables import Comparison, Table, comparison_table, number, ratio, table, times, verdict
from support.workloads import HUGE, NARROW, POLICY, SQUARE, WIDE, Chain


@dataclass(frozen=True)
class Batch:
    """As in batch.cpp. `targets` are the speed-ups wanted over PyTorch on an H200, by precision."""

    name: str
    chain: Chain
    rows: int
    targets: dict[str, float]
    odd_widths: tuple[int, ...] = ()
    odd_rows: int = 0

    @property
    def odd(self) -> "Batch":
        return Batch(f"{self.name}_odd", replace(self.chain, widths=self.odd_widths), self.odd_rows, {})

    @property
    def operations(self) -> int:
        return 2 * self.rows * self.chain.weights

    def __str__(self) -> str:
        return f"{self.chain.name} {self.chain}, {self.rows:,} row{'s' * (self.rows > 1)}"


BATCHES = (
    Batch("square_64", SQUARE, 64, {"float": 1.5, "half": 1.0}, (500, 509, 515), 61),
    Batch("square_4096", SQUARE, 4096, {"float": 1.3, "half": 1.0}, (500, 509, 515), 4001),
    Batch("policy", POLICY, 4096, {"float": 1.5, "half": 2}, (47, 509, 251, 127, 13), 4001),
    Batch("wide", WIDE, 4096, {"float": 1.2, "half": 0.7}, (2039, 2053, 2029, 2050), 4001),
    Batch("huge", HUGE, 1, {"float": 1.35, "half": 1.15}, (8191, 8179, 8209, 8190), 1),
    Batch("narrow", NARROW, 1_048_576, {"float": 3, "half": 8}, (31, 61, 63, 59, 15), 1_000_003),
)
PRECISIONS = "float", "half", "fast"
SWEEP_ROWS = 1, 2, 4, 8, 16, 32, 64, 128, 256, 1024, 4096, 16384


def time_pytorch(figures: Figures) -> None:
    figures.measure("row/host/pytorch", torch_peer.time_host_to_host, SQUARE, 1)
    figures.measure("row/queued/pytorch", torch_peer.time_on_device, SQUARE, 1, "float")
    shapes = [(f"batch/{each.name}", each.chain, each.rows) for b in BATCHES for each in (b, b.odd)]
    for name, chain, rows in shapes + [(f"sweep/{rows}", SQUARE, rows) for rows in SWEEP_ROWS]:
        for precision in PRECISIONS:
            if f"{name}/{precision}/lamina" in figures.cases:
                peer = f"{name}/{precision}/pytorch"
                figures.measure(peer, torch_peer.time_on_device, chain, rows, precision)


def time_onnxruntime(figures: Figures) -> None:
    timer, threads = onnxruntime_peer.time_host_to_host, onnxruntime_peer.all_threads()
    figures.measure("row/host/onnxruntime", timer, SQUARE, 1, min(threads, 16))
    if device_threads := figures.counter("cpu/square_1024/lamina", "cores"):
        figures.measure("cpu/square_1024/onnxruntime", timer, SQUARE, 1024, int(device_threads))


def time_starts(figures: Figures) -> None:
    """Two new processes in turn, the first with empty caches."""
    with tempfile.TemporaryDirectory() as folder:
        for name in ("start/first", "start/cached"):
            programs.run(
                Path(figures.programs, "bench_networks"),
                ["start/lamina"],
                figures,
                programs.caches_in(folder),
            )
            if "start/lamina" in figures.cases:
                figures.cases[name] = figures.cases.pop("start/lamina")


def time_peers(figures: Figures) -> None:
    if torch_peer.load():
        time_pytorch(figures)
    if onnxruntime_peer.is_installed():
        time_onnxruntime(figures)
    if "start/lamina" in figures.cases:
        time_starts(figures)


def floor(figures: Figures, batch: Batch, precision: str) -> float | None:
    """The longest of: one launch, the arithmetic, and moving the weights, inputs and outputs once."""
    rate = {
        name: figures.counter(f"ceiling/{name}", "tflop_per_s") or 0 for name in ("float", "tf32", "half")
    }
    # A float product takes one TF32 product and one of bfloat16, which is as long.
    tensor = {"portable": 0, "float": rate["tf32"] / 2, "fast": rate["tf32"], "half": rate["half"]}[precision]
    bandwidth = max(figures.counter(f"ceiling/{name}", "gb_per_s") or 0 for name in ("copy", "read"))
    if not rate["float"] or not bandwidth:
        return None
    values = batch.chain.weights + batch.rows * (batch.chain.widths[0] + batch.chain.widths[-1])
    moving = values * (2 if precision == "half" else 4) / bandwidth / 1e3
    return max(
        figures.time("ceiling/launch") or 0, batch.operations / max(rate["float"], tensor) / 1e6, moving
    )


def row_table(figures: Figures) -> list[Table]:
    on_cpu = figures.counter("row/host/lamina", "is_cpu")
    targets = (
        {"host/best": 8, "host/onnxruntime": 0.7}
        if on_cpu
        else {"host/clblast": 3.5, "host/best": 1.5, "queued/best": 1.6}
    )
    comparisons = []
    for way, label in (("host", "host to host"), ("queued", "queued")):
        ours = f"row/{way}/lamina"
        peers = [name for name in figures.cases if name.startswith(f"row/{way}/") and name != ours]
        obvious = [name for name in peers if "item_per_neuron" in name]
        best = min(obvious, key=lambda name: figures.cases[name].microseconds, default=None)
        for peer in (each for each in peers if each == best or each not in obvious):
            target = targets.get(f"{way}/best" if peer == best else peer.removeprefix("row/"))
            comparisons.append(Comparison(label, ours, peer, target, figures.time("ceiling/launch")))
    return comparison_table(f"One row of {SQUARE}, float", figures, comparisons)


def batch_table(figures: Figures, precision: str) -> list[Table]:
    comparisons = []
    for batch in (each for b in BATCHES for each in (b, b.odd)):
        ours, peer = (f"batch/{batch.name}/{precision}/{who}" for who in ("lamina", "pytorch"))
        target = batch.targets.get(precision)
        comparisons.append(Comparison(str(batch), ours, peer, target, floor(figures, batch, precision)))
    return comparison_table(f"Batches on the device, {precision}", figures, comparisons)


def odd_table(figures: Figures) -> list[Table]:
    def cost(batch: Batch, precision: str) -> float | None:
        return ratio(figures.time(f"batch/{batch.name}/{precision}/lamina"), batch.operations)

    rows = [
        (
            str(batch.odd),
            precision,
            times(excess),
            verdict(excess, 1.3, at_most=True),
            figures.device(f"batch/{batch.name}/{precision}/lamina"),
        )
        for batch in BATCHES
        for precision in PRECISIONS
        if (excess := ratio(cost(batch.odd, precision), cost(batch, precision)))
    ]
    return table(
        "Widths that fill no tile: time per operation, over that of the round widths",
        ("case", "type", "ratio", "target", "device"),
        rows,
    )


def portable_table(figures: Figures) -> list[Table]:
    comparisons = []
    for batch in BATCHES:
        ours, peer = (f"portable/{batch.name}/{who}" for who in ("lamina", "clblast"))
        comparisons.append(Comparison(str(batch), ours, peer, 1.5, floor(figures, batch, "portable")))
    return comparison_table("Portable kernels alone, float", figures, comparisons)


def host_table(figures: Figures) -> list[Table]:
    copies = "host/narrow/pinned_copies", "host/narrow/memcpy"
    slower = max(copies, key=lambda name: figures.time(name) or 0)
    comparisons = [
        Comparison(str(BATCHES[-1]), "host/narrow/lamina", peer, 0.7 if peer == slower else None)
        for peer in copies
    ]
    on_cpu = f"square {SQUARE}, 1,024 rows", "cpu/square_1024/lamina", "cpu/square_1024/onnxruntime"
    return comparison_table(
        "Batches from host to host, float", figures, [*comparisons, Comparison(*on_cpu, 0.8)]
    )


def sweep(figures: Figures) -> dict[str, list[tuple[float, float]]]:
    """For each line of the chart, its rows and microseconds."""
    lines = {
        f"{label}, {precision}": [
            (float(rows), time)
            for rows in SWEEP_ROWS
            if (time := figures.time(f"sweep/{rows}/{precision}/{who}"))
        ]
        for precision in ("float", "half")
        for who, label in (("lamina", "lamina"), ("pytorch", "PyTorch"))
    }
    return {name: points for name, points in lines.items() if points}


def sweep_table(figures: Figures) -> list[Table]:
    lines = {name: dict(points) for name, points in sweep(figures).items()}
    sizes = [rows for rows in SWEEP_ROWS if any(rows in line for line in lines.values())]
    device = figures.device("sweep/1/float/lamina")
    rows = [(f"{rows:,}", *(number(line.get(rows)) for line in lines.values()), device) for rows in sizes]
    return table(f"Microseconds against batch size, {SQUARE}", ("rows", *lines, "device"), rows)


def start_table(figures: Figures) -> list[Table]:
    steps = (
        ("Context", figures.counter("start/cached", "context_microseconds"), "start/cached"),
        ("Network and one run, empty caches", figures.time("start/first"), "start/first"),
        ("Network and one run, cached", figures.time("start/cached"), "start/cached"),
    )
    rows = [(label, number(time / 1e3), figures.device(name)) for label, time, name in steps if time]
    return table(f"Start-up, {SQUARE}", ("step", "ms", "device"), rows)


def memory_table(figures: Figures) -> list[Table]:
    cases = {f"batch/{each.name}/float/lamina": str(each) for b in BATCHES for each in (b, b.odd)}
    rows = []
    for name, label in {"row/host/lamina": f"square {SQUARE}, 1 row", **cases}.items():
        weights, held, workspace = (
            figures.counter(name, f"{what}_bytes") for what in ("weight", "device_weight", "workspace")
        )
        if excess := ratio(held, weights):
            sizes = number(ratio(weights, 1e6)), number((workspace or 0) / 1e6)
            rows.append((label, *sizes, times(excess), verdict(excess, 1.1, at_most=True)))
    heading = "case", "weights, MB", "workspace, MB", "held over weights", "target"
    return table("Device memory, float", heading, rows)


def ceiling_table(figures: Figures) -> list[Table]:
    units = {"gb_per_s": "GB/s", "tflop_per_s": "TFLOP/s"}
    rows = []
    for name, figure in figures.cases.items():
        if name.startswith("ceiling/"):
            rates = [
                f"{number(figure.counters[key])} {units[key]}" for key in units if key in figure.counters
            ]
            value = rates[0] if rates else f"{number(figure.microseconds)} µs"
            rows.append((name.removeprefix("ceiling/"), value, figure.device))
    return table("Ceilings, reached from OpenCL", ("what", "measured", "device"), rows)


def tables(figures: Figures) -> list[Table]:
    batches = [each for precision in PRECISIONS for each in batch_table(figures, precision)]
    others = odd_table, portable_table, host_table, sweep_table, start_table, memory_table, ceiling_table
    return row_table(figures) + batches + [each for make in others for each in make(figures)]


def charts(figures: Figures) -> dict[str, str]:
    lines = sweep(figures)
    device = next((figure.device for name, figure in figures.cases.items() if name.startswith("sweep/")), "")
    title = f"{SQUARE} tanh on {device}"
    return {"batch-size.svg": line_chart(title, "rows", "microseconds per pass", lines)} if lines else {}
