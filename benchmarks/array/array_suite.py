"""Array expressions and row reductions, beside PyTorch and beside a plain loop."""

from collections.abc import Iterator

from support import torch_peer
from support.figures import Figure, Figures
from support.tables import Comparison, Table, comparison_table, number, ratio, table, times, verdict
from support.timing import Work
from support.workloads import Chain

PIXELS = 300 * 300
REDUCED_FLOATS = 60_000_000

JOBS = {
    "exp_float": "exp, float",
    "exp_double": "exp, double",
    "add": "a + b",
    "sin_cos": "sin(a) * cos(b)",
    "totals_uint32": "image totals, uint32",
    "totals_uint8": "image totals, uint8",
    "classify": "pixels to labels",
}
REDUCTIONS = {"row_sum": "row_sum of 6e7 floats by width", "row_argmax": "row_argmax of 6e7 floats by width"}

PYTORCH_TARGETS = {
    ("exp_float", 100_000_000): 0.95,
    ("add", 100_000_000): 0.95,
    ("sin_cos", 100_000_000): 2.0,
    ("totals_uint32", 1000): 4.0,
}
LOOP_TARGETS = {("sin_cos", 9_999_999): 2.0, ("totals_uint32", 1000): 1.0}


def sizes(figures: Figures, job: str) -> list[int]:
    """The sizes at which the job ran on the device."""
    parts = (name.split("/") for name in figures.cases)
    return sorted(int(part[2]) for part in parts if part[:2] == ["array", job] and part[-1] == "resident")


def elementwise_work(job: str, size: int) -> Work:
    torch = torch_peer.load()
    dtype = torch.float64 if job == "exp_double" else torch.float32
    a, b, c = (torch.empty(size, device="cuda", dtype=dtype).uniform_(-10, 10) for _ in range(3))
    if job == "add":
        return lambda: torch.add(a, b, out=c)
    if job == "sin_cos":
        return lambda: torch.mul(a.sin(), b.cos(), out=c)
    return lambda: torch.exp(a, out=c)


def pytorch_work(job: str, size: int) -> Work:
    torch = torch_peer.load()
    if job in REDUCTIONS:
        rows = torch.randn(REDUCED_FLOATS // size, size, device="cuda")
        return lambda: rows.sum(1) if job == "row_sum" else rows.argmax(1)
    if job.startswith("totals"):
        dtype = torch.uint8 if job == "totals_uint8" else torch.int32
        images = torch.randint(256, (size, PIXELS), device="cuda", dtype=dtype)
        return lambda: images.sum(1)
    if job == "classify":
        net = torch_peer.network(Chain("classifier", (784, 128, 10), "Relu")).requires_grad_(False)
        pixels = torch.randint(256, (size, 784), device="cuda", dtype=torch.uint8)
        return lambda: net(pixels / 255).argmax(1)
    return elementwise_work(job, size)


def time_pytorch(job: str, size: int, *, seconds: float) -> Figure:
    """The quicker of a CUDA graph and plain calls."""
    work = pytorch_work(job, size)
    timed = [torch_peer.time_queued(form, seconds) for form in (work, torch_peer.capture(work))]
    return min(timed, key=lambda figure: figure.microseconds)


def time_peers(figures: Figures) -> None:
    if torch_peer.load() is None:
        return
    for job in JOBS | REDUCTIONS:
        for size in sizes(figures, job):
            figures.measure(f"array/{job}/{size}/PyTorch", time_pytorch, job, size)


def pytorch_comparisons(figures: Figures) -> Iterator[Comparison]:
    for job, label in (JOBS | REDUCTIONS).items():
        for size in sizes(figures, job):
            stem, target = f"array/{job}/{size}", PYTORCH_TARGETS.get((job, size))
            if job in REDUCTIONS or figures.time(f"{stem}/PyTorch"):
                yield Comparison(f"{label}: {size:,}", f"{stem}/resident", f"{stem}/PyTorch", target)


def loop_rows(figures: Figures) -> Iterator[list[str]]:
    for job, label in JOBS.items():
        for size in sizes(figures, job):
            stem = f"array/{job}/{size}"
            loop, resident, copies = (figures.time(f"{stem}/{way}") for way in ("loop", "resident", "copies"))
            yield [
                *(label, f"{size:,}", number(loop), number(resident), times(ratio(loop, resident))),
                verdict(ratio(loop, resident), LOOP_TARGETS.get((job, size))),
                *(number(copies), times(ratio(loop, copies)), figures.device(f"{stem}/resident")),
            ]


def pays_from(figures: Figures, job: str, way: str) -> str:
    """The least measured size from which the device stays ahead of the loop."""
    least = "never"
    for size in reversed(sizes(figures, job)):
        stem = f"array/{job}/{size}"
        if (ratio(figures.time(f"{stem}/loop"), figures.time(f"{stem}/{way}")) or 0) <= 1:
            break
        least = f"{size:,}"
    return least


def bandwidth_rows(figures: Figures) -> Iterator[list[str]]:
    name = "array/totals_uint32/1000/resident"
    reached, copy = ratio(4 * PIXELS, figures.time(name)), figures.counter("ceiling/copy", "gb_per_s")
    if reached and copy:
        share = reached / copy
        yield [number(reached), number(copy), times(share), verdict(share, 0.75), figures.device(name)]


def tables(figures: Figures) -> list[Table]:
    loop_heading = (
        "job",
        "size",
        "loop, µs",
        "on the device, µs",
        "ratio",
        "target",
        "with copies, µs",
        "ratio",
    )
    bandwidth_heading = "read, GB/s", "copy, GB/s", "ratio", "target", "device"
    paying = (
        [
            label,
            pays_from(figures, job, "resident"),
            pays_from(figures, job, "copies"),
            figures.device(f"array/{job}/{sizes(figures, job)[0]}/resident"),
        ]
        for job, label in JOBS.items()
        if sizes(figures, job)
    )
    repeated = (
        [name.rpartition("/")[2].replace("_", " "), number(figure.microseconds), figure.device]
        for name, figure in figures.cases.items()
        if name.startswith("array/repeated/")
    )
    return (
        comparison_table("Arrays on the device", figures, pytorch_comparisons(figures))
        + table("1000 image totals against a copy", bandwidth_heading, bandwidth_rows(figures))
        + table("Arrays against a loop on one thread", (*loop_heading, "device"), loop_rows(figures))
        + table(
            "The size from which the device pays", ("job", "on the device", "with copies", "device"), paying
        )
        + table("200,000 calls of exp", ("array", "µs a call", "device"), repeated)
    )
