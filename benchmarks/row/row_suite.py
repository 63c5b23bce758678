"""The peers and the tables of bench_row: the latency of one row."""

import statistics
from collections.abc import Callable
from itertools import product

from support import onnxruntime_peer, python_calls, torch_models, torch_peer
from support.figures import Figures
from support.tables import Comparison, Table, comparison_table, number, ratio, table, times, verdict
from support.workloads import POLICY, SQUARE, Chain

LEAST_CALLS = 20_000
# The speed-ups wanted over PyTorch's CUDA graph on an H200.
TARGETS = {SQUARE: {"default": 1.5, "resident": 4.0}, POLICY: {"default": 1.3, "resident": 3.0}}
FEW_ROWS = {2: None, 16: 1.8, 64: None}
PYTHON_ROWS = 1, 1024
SIZES = sorted(
    [SQUARE, POLICY, *(Chain(f"square_{n}", (n, n, n), "Tanh") for n in (64, 128, 256, 1024))],
    key=lambda chain: chain.weights,
)
WAYS = {
    "resident": "lamina, resident",
    "default": "lamina",
    "portable": "lamina, portable",
    "pytorch": "PyTorch, CUDA graph",
    "onnxruntime": "ONNX Runtime",
    "onnxruntime_threads": "ONNX Runtime",
}


def time_peers(figures: Figures) -> None:
    if torch := torch_peer.load():
        deepsets = torch_models.TOKEN_ARCHITECTURES["deepsets"]
        arguments = deepsets.make(torch_models.Blocks(torch.float32)), (1, deepsets.input_width), LEAST_CALLS
        figures.measure("latency/deepsets/pytorch", torch_peer.time_function_host_to_host, *arguments)
        for chain in TARGETS:
            name = f"latency/{chain.name}"
            figures.measure(f"{name}/pytorch", torch_peer.time_host_to_host, chain, 1, LEAST_CALLS)
            figures.measure(f"{name}/queued/pytorch", torch_peer.time_on_device, chain, 1, "float")
            for rows in FEW_ROWS:
                peer = f"{name}/rows_{rows}/pytorch"
                figures.measure(peer, torch_peer.time_host_to_host, chain, rows, LEAST_CALLS // rows)
    if onnxruntime_peer.is_installed():
        timer = onnxruntime_peer.time_host_to_host
        threads = min(onnxruntime_peer.all_threads(), 4)
        for chain in SIZES:
            calls = LEAST_CALLS if chain in TARGETS else 1000
            figures.measure(f"latency/{chain.name}/onnxruntime", timer, chain, 1, 1, calls)
            figures.measure(f"latency/{chain.name}/onnxruntime_threads", timer, chain, 1, threads, calls)
    if python_calls.are_installed():
        for rows in PYTHON_ROWS:
            figures.measure(f"latency/python/{rows}/lamina", python_calls.time_lamina, SQUARE, rows)
            figures.measure(f"latency/python/{rows}/onnxruntime", python_calls.time_onnxruntime, SQUARE, rows)


def percentile_table(figures: Figures, chain: Chain) -> list[Table]:
    rows = []
    for way, label in WAYS.items():
        name = f"latency/{chain.name}/{way}"
        if name not in figures.cases:
            continue
        spread = figures.time(name), *(figures.counter(name, each) for each in ("p99", "p999", "paced"))
        speedup = ratio(figures.time(f"latency/{chain.name}/pytorch"), figures.time(name))
        ratios = times(speedup), verdict(speedup, TARGETS[chain].get(way))
        rows.append((label, *map(number, spread), *ratios, figures.device(name)))
    heading = "way", "median, µs", "99%", "99.9%", "median at 50 Hz", "over PyTorch", "target", "device"
    return table(f"One row of {chain}, host to host", heading, rows)


def size_table(figures: Figures) -> list[Table]:
    ways = "resident", "default", "onnxruntime", "onnxruntime_threads"
    rows = [
        (
            str(chain),
            f"{chain.weights:,}",
            *(number(figures.time(f"latency/{chain.name}/{way}")) for way in ways),
            figures.device(f"latency/{chain.name}/default"),
        )
        for chain in SIZES
        if f"latency/{chain.name}/default" in figures.cases
    ]
    heading = (
        "network",
        "weights",
        "resident",
        "default",
        "ONNX Runtime, 1 thread",
        "up to 4 threads",
        "device",
    )
    return table("One row by size, median µs", heading, rows)


def few_rows_table(figures: Figures) -> list[Table]:
    comparisons = [Comparison("deepsets, 1 row", "latency/deepsets/lamina", "latency/deepsets/pytorch", 2)]
    for chain in TARGETS:
        for rows, target in FEW_ROWS.items():
            name = f"latency/{chain.name}/rows_{rows}"
            comparisons.append(
                Comparison(f"{chain}, {rows} rows", f"{name}/lamina", f"{name}/pytorch", target)
            )
    return comparison_table("A few rows, host to host", figures, comparisons)


def hosts_table(figures: Figures) -> list[Table]:
    """Each run is taken to be from another machine."""

    def spread(values: list[float], text: Callable[[float], str]) -> str:
        return f"{text(statistics.median(values))} ({text(min(values))} to {text(max(values))})"

    cases = {"one row": ("default", "pytorch"), "one row, resident": ("resident", "pytorch")}
    cases |= {f"{rows} rows": (f"rows_{rows}/lamina", f"rows_{rows}/pytorch") for rows in FEW_ROWS}
    rows = []
    for chain, (label, names) in product(TARGETS, cases.items()):
        timed = ([run.time(f"latency/{chain.name}/{name}") for name in names] for run in figures.runs)
        pairs = [(ours, peer) for ours, peer in timed if ours and peer]
        if len(pairs) > 1:
            own_times, peer_times = (spread([pair[side] for pair in pairs], number) for side in (0, 1))
            ratios = spread([peer / ours for ours, peer in pairs], times)
            device = figures.device(f"latency/{chain.name}/{names[0]}")
            rows.append((f"{chain}, {label}", str(len(pairs)), own_times, peer_times, ratios, device))
    heading = "case", "machines", "lamina, µs", "PyTorch, µs", "ratio", "device"
    return table("The median and the range over machines", heading, rows)


def tables(figures: Figures) -> list[Table]:
    queued = [
        Comparison(
            str(chain), f"latency/{chain.name}/queued/lamina", f"latency/{chain.name}/queued/pytorch", target
        )
        for chain, target in ((SQUARE, 1.4), (POLICY, None))
    ]
    percentiles = [each for chain in TARGETS for each in percentile_table(figures, chain)]
    one_row = percentiles + comparison_table("One row, queued", figures, queued) + size_table(figures)
    from_python = [
        Comparison(
            f"{rows:,} of {SQUARE}", f"latency/python/{rows}/lamina", f"latency/python/{rows}/onnxruntime"
        )
        for rows in PYTHON_ROWS
    ]
    return (
        hosts_table(figures)
        + one_row
        + few_rows_table(figures)
        + comparison_table("Rows from Python", figures, from_python)
    )
