"""PyTorch's architectures, eager and compiled, each replayed as a CUDA graph.

Compiling takes minutes, so processes share it. Once all have compiled, they time their cases in turn.
"""

import multiprocessing
import os
from collections.abc import Sequence
from typing import Any

from support import torch_peer
from support.figures import Figure, Figures
from support.timing import Work
from support.torch_models import EVERY_ARCHITECTURE, Blocks

Job = tuple[str, str]  # An architecture and a precision.


def prepare(job: Job) -> dict[str, Work]:
    """The graphs, by the names of their cases."""
    torch = torch_peer.load()
    name, precision = job
    architecture = EVERY_ARCHITECTURE[name]
    dtype = {"half": torch.float16, "float": torch.float32, "double": torch.float64}[precision]
    eager = architecture.make(Blocks(dtype))
    x = torch.rand(architecture.rows, architecture.input_width, device="cuda", dtype=dtype) * 2 - 1
    forms = {"eager": eager}
    if architecture.compiles:
        forms["compiled"] = torch.compile(eager, mode="max-autotune-no-cudagraphs", dynamic=False)
        torch.testing.assert_close(forms["compiled"](x), eager(x), rtol=0.02, atol=0.02)

    def graph_of(forward: Any) -> Work:
        replay = torch_peer.capture(lambda: forward(x))
        return lambda: (replay(), forward, x)  # A graph does not keep its tensors alive.

    return {f"architecture/{name}/{precision}/{form}": graph_of(each) for form, each in forms.items()}


def serve(jobs: Sequence[Job], seconds: float, pipe: Any) -> None:
    os.environ.setdefault("TORCHINDUCTOR_COMPILE_THREADS", "1")
    torch = torch_peer.load()
    torch.set_grad_enabled(False)
    torch.backends.cudnn.allow_tf32 = False
    torch.backends.cudnn.benchmark = True
    graphs: dict[str, Work] = {}
    failures: dict[str, str] = {}
    for job in jobs:
        try:
            graphs |= prepare(job)
        except Exception as error:  # noqa: PERF203 - a failure ends that case alone
            failures["architecture/{}/{}/compiled".format(*job)] = repr(error)
    pipe.send(failures)
    pipe.recv()
    pipe.send({name: torch_peer.time_queued(graph, seconds) for name, graph in graphs.items()})
    pipe.recv()  # A process that ends would disturb the timing of the next.


def time_all(figures: Figures, jobs: Sequence[Job]) -> None:
    count = min(len(jobs), os.cpu_count() or 1)
    context = multiprocessing.get_context("spawn")
    pipes = []
    for i in range(count):
        ours, theirs = context.Pipe()
        context.Process(target=serve, args=(jobs[i::count], figures.seconds, theirs), daemon=True).start()
        theirs.close()
        pipes.append(ours)
    for pipe in pipes:
        figures.failures |= pipe.recv()
    for pipe in pipes:
        pipe.send("time")
        timed: dict[str, Figure] = pipe.recv()
        figures.cases |= timed
    for pipe in pipes:
        pipe.send("end")
