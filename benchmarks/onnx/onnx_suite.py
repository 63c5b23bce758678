"""Loading a large ONNX file, beside reading it."""

from support.figures import Figures
from support.tables import number, ratio, table, times, verdict

FORMS = {"gemm": "Gemm, used in place", "matmul": "MatMul, transposed", "typed": "MatMul in float_data"}
TIME_TARGET = 3
MEMORY_TARGET = 2.5


def time_peers(figures: Figures) -> None:
    """The peer is a plain read, which the program times between its loads."""


def tables(figures: Figures) -> str:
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
