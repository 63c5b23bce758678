"""Training steps, beside PyTorch's whole step as one CUDA graph."""

from itertools import pairwise, product

from support import torch_peer
from support.figures import Figure, Figures
from support.tables import Comparison, Table, comparison_table, number, table

# The label, the rows in a step and the target of each optimizer.
STEPS = {"rprop": ("RPROP, 60,000 rows", 60_000, 1.2), "adam": ("Adam, 128 rows", 128, 3.0)}
LOSSES = {"mse": "squared error", "cross_entropy": "cross-entropy"}
MEMORY = "data", "weights", "workspace"
# The widths, the rows, and the targets in float and in half. Half's peer is bfloat16 autocast.
NETWORKS: dict[str, tuple[list[int], int, dict[str, float | None]]] = {
    "narrow": ([32, 64, 64, 64, 3], 262_144, {"float": 3.0, "half": 7.0}),
    "policy": ([48, 512, 256, 128, 12], 4096, {"float": 2.0, "half": 2.5}),
    "wide": ([1024, 1024, 1024, 1024, 16], 8192, {"float": 2.0, "half": 1.0}),
    "eikonal": ([3, 128, 128, 128, 1], 65_536, {"float": 3.0, "half": None}),
}
PRECISIONS = "float", "half"
IMAGE_TARGET_MICROSECONDS = 500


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


def time_pytorch_network(name: str, precision: str, *, seconds: float) -> Figure:
    torch = torch_peer.load()
    nn, (widths, rows, _) = torch.nn, NETWORKS[name]
    layers = [part for sizes in pairwise(widths) for part in (nn.Linear(*sizes), nn.Tanh())]
    net = nn.Sequential(*layers[:-1]).cuda()
    weights = list(net.parameters())
    optimizer = torch.optim.Adam(weights, fused=True, capturable=True)
    x = torch.rand(rows, widths[0], device="cuda", requires_grad=name == "eikonal")
    targets, lengths = torch.rand(rows, widths[-1], device="cuda"), torch.rand(rows, device="cuda")

    def step() -> None:
        optimizer.zero_grad()
        with torch.autocast("cuda", torch.bfloat16, enabled=precision == "half", cache_enabled=False):
            y = net(x)
            loss = nn.functional.mse_loss(y, targets)
        if name == "eikonal":
            (gradient,) = torch.autograd.grad(y.sum(), x, create_graph=True)
            loss = loss + nn.functional.mse_loss(gradient.norm(dim=1), lengths)
        loss.backward(inputs=weights)
        optimizer.step()

    return torch_peer.time_queued(torch_peer.capture(step), seconds)


def time_peers(figures: Figures) -> None:
    if torch_peer.load() is not None:
        for name, loss in product(STEPS, LOSSES):
            figures.measure(f"train/{name}/{loss}/pytorch", time_pytorch, name, loss)
        for name, precision in product(NETWORKS, PRECISIONS):
            figures.measure(f"train/{name}/{precision}/pytorch", time_pytorch_network, name, precision)


def network_tables(figures: Figures) -> list[Table]:
    comparisons = []
    for (name, (widths, batch, targets)), precision in product(NETWORKS.items(), PRECISIONS):
        case, label = (
            f"train/{name}/{precision}",
            f"{name} {'-'.join(map(str, widths))}, {batch:,} rows, {precision}",
        )
        comparisons.append(Comparison(label, f"{case}/lamina", f"{case}/pytorch", targets[precision]))
    image = figures.time("train/image/half/lamina")
    rows = (
        []
        if image is None
        else [[number(image), f"{IMAGE_TARGET_MICROSECONDS} µs", figures.device("train/image/half/lamina")]]
    )
    grid = table("A step of a hash grid on 262,144 pixels, half", ["lamina, µs", "target", "device"], rows)
    return comparison_table("An Adam step", figures, comparisons) + grid


def tables(figures: Figures) -> list[Table]:
    comparisons, memory = [], []
    for (name, (step, _, target)), loss in product(STEPS.items(), LOSSES):
        label, ours = f"{step}, {LOSSES[loss]}", f"train/{name}/{loss}/lamina"
        comparisons.append(Comparison(label, ours, f"train/{name}/{loss}/pytorch", target))
        if ours in figures.cases and loss == "mse":
            memory.append([step, *(number(figures.counter(ours, f"{part}_mb")) for part in MEMORY)])
    times = comparison_table("A training step of 784-128-10, float", figures, comparisons)
    times += network_tables(figures)
    return times + table("Device memory while training, MB", ["case", *MEMORY], memory)
