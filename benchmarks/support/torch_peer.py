"""PyTorch on CUDA as a peer, replayed as a CUDA graph, which is its fastest form for these cases."""

import functools
from typing import Any

from support import timing
from support.figures import Figure
from support.timing import Work
from support.workloads import Chain


@functools.cache
def load() -> Any:
    """The torch module, or None without PyTorch or a CUDA device."""
    try:
        import torch
    except ImportError:
        return None
    return torch if torch.cuda.is_available() else None


def device() -> str:
    return str(load().cuda.get_device_name())


@functools.cache
def side_stream() -> Any:
    """The default stream cannot be captured."""
    return load().cuda.Stream()


def capture(work: Work) -> Work:
    """`work` as a CUDA graph."""
    torch = load()
    torch.cuda.synchronize()
    graph = torch.cuda.CUDAGraph()
    # Not torch.cuda.graph, whose clean-up beforehand takes longer than timing a case.
    with torch.cuda.stream(side_stream()):
        for _ in range(3):
            work()
        torch.cuda.synchronize()
        graph.capture_begin()
        try:
            work()
        finally:
            graph.capture_end()
    replay: Work = graph.replay
    return replay


def time_queued(work: Work, seconds: float) -> Figure:
    """Times `work`, or the graph that `capture` made of it, with the data on the device."""
    return timing.time_queued(work, load().cuda.synchronize, device(), seconds)


def network(chain: Chain, dtype: Any = None) -> Any:
    nn = load().nn
    activation = {"Tanh": nn.Tanh, "Elu": nn.ELU, "Relu": nn.ReLU}[chain.activation]
    layers = []
    for inputs, outputs in chain.layers:
        layers += [nn.Linear(inputs, outputs, device="cuda", dtype=dtype), activation()]
    return nn.Sequential(*layers)


def time_on_device(chain: Chain, rows: int, precision: str, seconds: float) -> Figure:
    """One pass with the data on the device. `precision` is "float", "fast" (TF32) or "half"."""
    torch = load()
    torch.backends.cuda.matmul.allow_tf32 = precision == "fast"
    dtype = torch.float16 if precision == "half" else torch.float32
    net = network(chain, dtype).requires_grad_(False)
    x = torch.randn(rows, chain.widths[0], device="cuda", dtype=dtype)
    replay = capture(lambda: net(x))
    torch.backends.cuda.matmul.allow_tf32 = False
    return time_queued(replay, seconds)


def time_host_to_host(chain: Chain, rows: int, least_calls: int = 3, *, seconds: float) -> Figure:
    """One float pass from pinned host memory to pinned host memory."""
    net = network(chain).requires_grad_(False)
    return time_function_host_to_host(net, (rows, chain.widths[0]), least_calls, seconds=seconds)


def time_function_host_to_host(
    net: Any, shape: tuple[int, int], least_calls: int, *, seconds: float
) -> Figure:
    torch = load()
    host_x = torch.randn(shape).pin_memory()
    x = host_x.cuda()
    host_y = net(x).cpu().pin_memory()
    replay = capture(lambda: host_y.copy_(net(x.copy_(host_x, non_blocking=True)), non_blocking=True))
    finish = torch.cuda.current_stream().synchronize
    return timing.time_calls(lambda: (replay(), finish()), device(), seconds, least_calls)
