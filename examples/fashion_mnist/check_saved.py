"""Checks that ONNX Runtime and `lamina run` predict the same classes from the example's saved model."""

import argparse
import gzip
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import onnxruntime


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tool", help="the lamina program")
    parser.add_argument("model", help="what example_fashion_mnist saved")
    parser.add_argument("--data", type=Path, default=Path("/usr/share/datasets/fashion-mnist"))
    arguments = parser.parse_args()

    pixels = gzip.decompress((arguments.data / "t10k-images-idx3-ubyte.gz").read_bytes())
    images = np.frombuffer(pixels, np.uint8, offset=16).reshape(-1, 784).astype(np.float32)
    classes = gzip.decompress((arguments.data / "t10k-labels-idx1-ubyte.gz").read_bytes())
    labels = np.frombuffer(classes, np.uint8, offset=8)

    theirs = onnxruntime.InferenceSession(arguments.model).run(None, {"input": images})[0].argmax(1)
    with tempfile.TemporaryDirectory() as folder:
        x, y = Path(folder, "x.npy"), Path(folder, "y.npy")
        np.save(x, images)
        subprocess.run([arguments.tool, "run", arguments.model, x, "-o", y], check=True)
        ours = np.load(y).argmax(1)
    differing, accuracy = int((ours != theirs).sum()), float((theirs == labels).mean())
    print(f"ONNX Runtime labels {accuracy:.2%} right; {differing} of {len(labels)} predictions differ")
    return 0 if differing == 0 and accuracy >= 0.87 else 1


if __name__ == "__main__":
    sys.exit(main())
