"""How time and memory grow at ten times the size; and loading a large ONNX file, beside reading it."""

from support.figures import Figures
from support.tables import number, ratio, table, times, verdict

FORMS = {"gemm": "Gemm, used in place", "matmul": "MatMul, transposed", "typed": "MatMul in float_data"}
TIME_TARGET = 3
MEMORY_TARGET = 2.5
# Linear growth is 10 and quadratic 100. The larger size also fits the processor's caches less well.
GROWTH_TARGET = 20
# A smaller peak is lost among the allocator's own pages.
SMALLEST_PEAK_MB = 0.15


def time_peers(figures: Figures) -> None:
    """The peer is a plain read, which the program times between its loads."""


def loading_table(figures: Figures) -> str:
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
    target = verdict(max(time or 0, after / max(before, SMALLEST_PEAK_MB)), GROWTH_TARGET, at_most=True)
    return f"{int(size):,} {what}", step.replace("_", " "), *costs, target, figures.device(large)


def growth_table(figures: Figures) -> str:
    sizes: dict[str, list[str]] = {}
    for name in figures.cases:
        if name.startswith("scaling/"):
            sizes.setdefault(name.rsplit("/", 2)[0], []).append(name)
    rows = [growth_row(figures, *names) for names in sizes.values() if len(names) == 2]
    heading = "size", "step", "CPU time, ms", "growth", "peak memory, MB", "growth", "target", "device"
    return table("Growth from a tenth of the size", heading, rows)


def tables(figures: Figures) -> str:
    return loading_table(figures) + growth_table(figures)
