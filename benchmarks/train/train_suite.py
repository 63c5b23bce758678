"""A training step of 784-128-10, beside PyTorch's whole step as one CUDA graph."""

from itertools import product

from support import torch_peer
from support.figures import Figure, Figures
from support.tables import Comparison, comparison_table, number, table

# The label, the rows in a step and the target of each optimizer.
STEPS = {"rprop": ("RPROP, 60,000 rows", 60_000, 1.2), "adam": ("Adam, 128 rows", 128, 3.0)}
LOSSES = {"mse": "squared error", "cross_entropy": "cross-entropy"}
MEMORY = "data", "weights", "workspace"


def time_pytorch(name: str, loss: str, *, seconds: float) -> Figure:
    """The batch is already in place, so unlike lamina's figure this one has no shuffling in it."""
    torch = torch_peer.load()
    nn, rows = torch.nn, STEPS[name][1]
    net = nn.Sequential(nn.Linear(784, 128), nn.Tanh(), nn.Linear(128, 10)).cuda()
    x = torch.empty(rows, 784, device="cuda").uniform_(-1, 1)
    labels = torch.arange(rows, device="cuda") % 10
    targets = nn.functional.one_hot(labels, 10).float() if loss == "mse" else labels
    measure = nn.functional.mse_loss if loss == "mse" else nn.functional.cross_entropy
    if name == "adam":
        optimizer = torch.optim.Adam(net.parameters(), fused=True, capturable=True)
    else:
        optimizer = torch.optim.Rprop(net.parameters(), lr=0.1, capturable=True)

    def step() -> None:
        optimizer.zero_grad()
        measure(net(x), targets).backward()
        optimizer.step()

    return torch_peer.time_queued(torch_peer.capture(step), seconds)


def time_peers(figures: Figures) -> None:
    if torch_peer.load() is not None:
        for name, loss in product(STEPS, LOSSES):
            figures.measure(f"train/{name}/{loss}/pytorch", time_pytorch, name, loss)


def tables(figures: Figures) -> str:
    comparisons, memory = [], []
    for (name, (step, _, target)), loss in product(STEPS.items(), LOSSES):
        label, ours = f"{step}, {LOSSES[loss]}", f"train/{name}/{loss}/lamina"
        comparisons.append(Comparison(label, ours, f"train/{name}/{loss}/pytorch", target))
        if ours in figures.cases and loss == "mse":
            memory.append([step, *(number(figures.counter(ours, f"{part}_mb")) for part in MEMORY)])
    times = comparison_table("A training step of 784-128-10, float", figures, comparisons)
    return times + table("Device memory while training, MB", ["case", *MEMORY], memory)
