"""Checks load_onnx and simplify against ONNX Runtime, on random graphs with a symbolic and a fixed batch.

Usage: check_loaded.py REFERENCE_SERVER [GRAPHS [FIRST_SEED]]
A graph whose rows are independent must give the same answers. One that mixes rows must be refused.
"""

import sys
import tempfile
from collections import Counter
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray
from random_graphs import BATCH, STEPS, Chain
from reference_client import Lamina, RefusedError, difference, open_session
from token_steps import TOKEN_STEPS

LARGEST_TENSOR = 3000


def run_batches(chain: Chain, batches: list[NDArray[Any]]) -> list[NDArray[Any]] | None:
    """None if ONNX Runtime refuses, as it does where an opset lacks the operator."""
    try:
        session = open_session(chain.model("batch").SerializeToString())
        return [session.run(None, {"x": x})[0] for x in batches]
    except Exception:  # its errors share no narrower base
        return None


def grow(chain: Chain, x: NDArray[Any]) -> None:
    """Adds a few steps, and takes back each that gives nothing to compare."""
    for _ in range(chain.choose(1, 2, 4, 8)):
        previous, node_count = chain.x, len(chain.nodes)
        chain.x = chain.choose(*STEPS, *TOKEN_STEPS)(chain)
        [y] = run_batches(chain, [x]) or [np.empty(0)]
        shows_batch = chain.touches_batch or sum(length % BATCH == 0 for length in y.shape) == 1
        if shows_batch and 0 < y.size <= LARGEST_TENSOR and y.ndim > 0 and 1e-2 < np.abs(y).max() < 1e3:
            chain.shape = y.shape
        else:
            chain.x = previous
            del chain.nodes[node_count:]


def answers_by_row(chain: Chain, x: NDArray[Any]) -> NDArray[Any] | None:
    """None if the whole batch gives other numbers than its rows do one by one."""
    results = run_batches(chain, [x, *np.split(x, BATCH)])
    if results is None or results[0].size != BATCH * results[1].size:
        return None
    rows = np.stack(results[1:])
    return rows if np.allclose(np.sort(rows, None), np.sort(results[0], None), 1e-3, 1e-4) else None


def verdict(lamina: Lamina, path: Path, chain: Chain, x: NDArray[Any], expected: NDArray[Any] | None) -> str:
    try:
        lamina.take(f"load {path}")
    except RefusedError as error:
        return "refused" if chain.touches_batch else f"FAILED: {error}"
    if expected is None:
        return "FAILED: it mixes rows"
    if chain.computes_in_double() and lamina.ask("precision") != ["float64"]:
        return "FAILED: its precision is narrower than its values"
    for form in ("loaded", "simplified"):
        if text := difference(lamina.run({"x": x})[chain.x], expected):
            return f"FAILED as {form}: {text}"
        lamina.ask("simplify")
    return "right"


def main() -> int:
    lamina = Lamina(Path(sys.argv[1]))
    count = int(sys.argv[2]) if len(sys.argv) > 2 else 1000
    first = int(sys.argv[3]) if len(sys.argv) > 3 else 0
    tally: Counter[str] = Counter()
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "chain.onnx"
        for seed in range(first, first + count):
            chain = Chain(seed)
            x = chain.random.normal(size=chain.shape).astype(np.float32)
            grow(chain, x)
            expected = answers_by_row(chain, x)
            batches: list[int | str] = ["batch"] if expected is None else ["batch", 1, BATCH]
            for batch in batches:
                onnx.save(chain.model(batch), path)
                result = verdict(lamina, path, chain, x, expected)
                tally[result.split(" ")[0].rstrip(":")] += 1
                if result.startswith("FAILED"):
                    steps = " ".join(node.op_type for node in chain.nodes)
                    print(f"seed {seed}, batch {batch}, opset {chain.opset} ({steps}): {result}")
    print(dict(tally))
    return 1 if tally["FAILED"] else 0


if __name__ == "__main__":
    sys.exit(main())
