"""How time and memory grow at ten times the size; loading a large ONNX file; and compiling a program."""

import os
import subprocess
from pathlib import Path

from support.figures import Figure, Figures
from support.tables import Table, number, ratio, table, times, verdict

FORMS = {"gemm": "Gemm, used in place", "matmul": "MatMul, transposed", "typed": "MatMul in float_data"}
TIME_TARGET = 3
MEMORY_TARGET = 2.5
# Linear growth is 10 and quadratic 100. The larger size also fits the processor's caches less well.
GROWTH_TARGET = 20
# A smaller peak is lost among the allocator's own pages.
SMALLEST_PEAK_MB = 0.15


PROGRAM = "examples/host_project/main.cpp"
CLHPP_PROGRAM = (
    b"#include <CL/opencl.hpp>\nint main() { return cl::CommandQueue{cl::Context::getDefault()}.finish(); }"
)
COMPILATIONS = {
    "clhpp": ("a file that uses only CLHPP", ["-DCL_HPP_TARGET_OPENCL_VERSION=300", "-x", "c++", "-"]),
    "compiled": (f"`{PROGRAM}`, with `LAMINA_COMPILED`", ["-DLAMINA_COMPILED", PROGRAM]),
    "header_only": ("the same, header-only", [PROGRAM]),
}


def time_compiling(arguments: list[str], *, seconds: float) -> Figure:
    del seconds  # Once is long enough.
    before = os.times().children_user
    command = ["g++", "-std=c++20", "-O2", "-Iinclude", "-c", "-o", os.devnull, *arguments]
    subprocess.run(command, cwd=Path(__file__).resolve().parents[2], input=CLHPP_PROGRAM, check=True)
    return Figure((os.times().children_user - before) * 1e6, "host CPU")


def time_peers(figures: Figures) -> None:
    """The peer of loading is a plain read, which the program times between its loads."""
    for name, (_, arguments) in COMPILATIONS.items():
        figures.measure(f"compile/{name}", time_compiling, arguments)


def compiling_table(figures: Figures) -> list[Table]:
    timed = ((label, figures.time(f"compile/{name}")) for name, (label, _) in COMPILATIONS.items())
    rows = [(label, number(time / 1e6)) for label, time in timed if time]
    return table("Compiling with `g++ -O2`", ("file", "CPU seconds"), rows)


def loading_table(figures: Figures) -> list[Table]:
    rows = []
    for form, label in FORMS.items():
        name = f"load/{form}/lamina"
        microseconds = figures.time(name)
        if microseconds is None:
            continue
        slowdown = ratio(microseconds, figures.counter(name, "read_us"))
        memory = figures.counter(name, "memory_over_file")
        time_cells = (
            number(microseconds / 1000),
            times(slowdown),
            verdict(slowdown, TIME_TARGET, at_most=True),
        )
        rows.append((label, *time_cells, times(memory), verdict(memory, MEMORY_TARGET, at_most=True)))
    heading = "weights", "load, ms", "over a read", "target", "peak memory over file size", "target"
    return table("Loading a 200 MB model", heading, rows)


def growth_row(figures: Figures, small: str, large: str) -> tuple[str, ...]:
    _, what, step, size, _ = large.split("/")
    time = ratio(figures.time(large), figures.time(small))
    before, after = (figures.counter(name, "peak_mb") or 0 for name in (small, large))
    memory = after / before if before >= SMALLEST_PEAK_MB else None
    costs = number(ratio(figures.time(large), 1000)), times(time), f"{after:.1f}", times(memory)
    target = verdict(
        max(time or 0, after / max(before, SMALLEST_PEAK_MB)),
        2 if step == "first_run" else GROWTH_TARGET,
        at_most=True,
    )
    return f"{int(size):,} {what}", step.replace("_", " "), *costs, target, figures.device(large)


def growth_table(figures: Figures) -> list[Table]:
    sizes: dict[str, list[str]] = {}
    for name in figures.cases:
        if name.startswith("scaling/"):
            sizes.setdefault(name.rsplit("/", 2)[0], []).append(name)
    rows = [growth_row(figures, *names) for names in sizes.values() if len(names) == 2]
    heading = "size", "step", "CPU time, ms", "growth", "peak memory, MB", "growth", "target", "device"
    return table("Growth from a tenth of the size", heading, rows)


def tables(figures: Figures) -> list[Table]:
    return loading_table(figures) + growth_table(figures) + compiling_table(figures)
