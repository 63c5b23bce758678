"""The peers and the tables of bench_architectures."""

import statistics
import tempfile
from itertools import product
from pathlib import Path

from support import compiled_peer, onnxruntime_peer, programs, torch_peer
from support.figures import Figure, Figures
from support.tables import Comparison, Table, comparison_table, number, ratio, table, times
from support.torch_models import ARCHITECTURES, EVERY_ARCHITECTURE, TOKEN_ARCHITECTURES, Architecture

CPU_ROWS = 1024
# The speed-ups wanted on an H200, over the faster of eager and compiled PyTorch.
TARGETS = {
    "half/lamina": {
        **{"resnet_ln": 2, "siren": 2, "nerf": 1.8, "gru_policy": 1.5, "classifier": 1.1, "funnel": 1},
        **{"planner_ln_mish": 1.3, "combustion": 1.3, "swiglu": 1.3, "tracker": 4, "field": 4},
        **{"deepsets": 3, "ensemble": 1.5, "population": 1.3, "conv1d": 3, "transformer": 3, "lstm": 1},
    },
    "float/lamina": {
        **dict.fromkeys(ARCHITECTURES, 1.5),
        **{"deepsets": 3, "ensemble": 1.8, "population": 1.4, "conv1d": 2, "transformer": 2},
        **{"lstm": 2.5, "gru": 1.2},
    },
    "float/portable": {},
    "double/lamina": {"square": 0.9, "pinn": 1.3},
}


def time_onnxruntime(figures: Figures) -> None:
    cases = {name: f"architecture/{name}/cpu" for name in ARCHITECTURES}
    threads = {name: figures.counter(f"{case}/lamina", "cores") for name, case in cases.items()}
    timed = [name for name in cases if threads[name]]
    if not timed:
        return
    with tempfile.TemporaryDirectory() as folder:
        program = Path(figures.programs, "bench_architectures")
        programs.start(
            program, [f"{cases[name]}/lamina" for name in timed], 0, variables={"LAMINA_BENCH_MODELS": folder}
        ).wait()
        for name in timed:
            arguments = Path(folder, f"{name}.onnx").read_bytes(), CPU_ROWS, int(threads[name] or 1)
            figures.measure(f"{cases[name]}/onnxruntime", onnxruntime_peer.time_model, *arguments)


def time_first_runs(figures: Figures) -> None:
    """Each in a new process with empty caches."""
    program = Path(figures.programs, "bench_architectures")
    for name, precision in product(ARCHITECTURES, ("half", "float")):
        case = f"architecture/{name}/{precision}"
        if f"{case}/lamina" not in figures.cases or not figures.wants(f"{case}/first_run"):
            continue
        own = Figures(seconds=0)
        with tempfile.TemporaryDirectory() as folder:
            programs.run(program, [f"{case}/lamina"], own, programs.caches_in(folder))
        for figure in own.cases.values():
            figures.cases[f"{case}/first_run"] = Figure(figure.counters["ready_seconds"] * 1e6, figure.device)
        figures.failures |= own.failures


def time_peers(figures: Figures) -> None:
    time_first_runs(figures)
    jobs = [
        (name, precision)
        for precision in ("half", "float", "double")
        for name in EVERY_ARCHITECTURE
        if f"architecture/{name}/{precision}/lamina" in figures.cases
        and figures.wants(f"architecture/{name}/{precision}/compiled")
    ]
    if jobs and torch_peer.load():
        compiled_peer.time_all(figures, jobs)
    if onnxruntime_peer.is_installed():
        time_onnxruntime(figures)


def faster_peer(figures: Figures, prefix: str) -> str:
    return min(f"{prefix}/eager", f"{prefix}/compiled", key=lambda name: figures.time(name) or float("inf"))


def gpu_table(figures: Figures, title: str, group: dict[str, Architecture], way: str) -> list[Table]:
    precision, _, who = way.partition("/")
    comparisons = [
        Comparison(
            f"{name}, {each.rows:,} row{'s' * (each.rows > 1)}",
            f"architecture/{name}/{way}",
            faster_peer(figures, f"architecture/{name}/{precision}"),
            TARGETS[way].get(name),
        )
        for name, each in group.items()
    ]
    ratios = [r for each in comparisons if (r := ratio(figures.time(each.peer), figures.time(each.ours)))]
    mean = f", geometric mean {times(statistics.geometric_mean(ratios))}" if ratios else ""
    return comparison_table(
        f"{title}, {precision}{', portable' * (who != 'lamina')}{mean}", figures, comparisons
    )


def names_table(figures: Figures) -> list[Table]:
    timed = {name.split("/")[1] for name in figures.cases if name.startswith("architecture/")}
    rows = [(name, each.description) for name, each in EVERY_ARCHITECTURE.items() if name in timed]
    return table("The networks", ("name", "layers"), rows)


def first_run_table(figures: Figures) -> list[Table]:
    rows = []
    for name in ARCHITECTURES:
        cases = [f"architecture/{name}/{precision}/first_run" for precision in ("half", "float")]
        if device := max(map(figures.device, cases)):
            rows.append((name, *(number(ratio(figures.time(each), 1e6)) for each in cases), device))
    return table("Seconds to make a Network with empty caches", ("network", "half", "float", "device"), rows)


def tables(figures: Figures) -> list[Table]:
    on_cpu = [
        Comparison(name, f"architecture/{name}/cpu/lamina", f"architecture/{name}/cpu/onnxruntime", 0.7)
        for name in ARCHITECTURES
    ]
    cpu_table = comparison_table(f"Architectures on a CPU, {CPU_ROWS:,} rows", figures, on_cpu)
    plain_matrix = [
        Comparison(name, f"architecture/{name}/half/mma_sync", f"architecture/{name}/half/portable", 4)
        for name in ARCHITECTURES
    ]
    groups = {"Architectures": ARCHITECTURES, "Tokens, steps and members": TOKEN_ARCHITECTURES}
    on_gpu = [each for group in groups.items() for way in TARGETS for each in gpu_table(figures, *group, way)]
    return (
        names_table(figures)
        + on_gpu
        + comparison_table("Half with `mma.sync` alone", figures, plain_matrix)
        + first_run_table(figures)
        + cpu_table
    )
