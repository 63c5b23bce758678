"""The `lamina` command. This process becomes the tool, so signals and the exit status are the tool's own."""

import os
import signal
import sys
from pathlib import Path

from lamina import _core


def main() -> None:
    tool = Path(_core.__file__).parent / "bin" / "lamina"
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)  # Python ignores it, and the tool would inherit that.
    os.execv(tool, ["lamina", *sys.argv[1:]])


if __name__ == "__main__":
    main()
