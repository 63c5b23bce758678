"""Runs the benchmarks and their peers, prints the tables of ratios, and writes the page of figures.

Each folder AREA here is a program, bench_AREA, and a suite, AREA/AREA_suite.py. The suite defines
`time_peers(figures)` and `tables(figures) -> list[Table]`, and may define
`charts(figures) -> {file name: SVG}`.
PyTorch and ONNX Runtime are timed where they are installed. LAMINA_DEVICE chooses lamina's device.
"""

import argparse
import dataclasses
import json
import os
import re
import runpy
import shutil
import string
import subprocess
import sys
import time
from pathlib import Path
from typing import Any

from support import programs, torch_peer
from support.figures import Figures

HERE = Path(__file__).resolve().parent


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    spare_cores = min(14, (os.cpu_count() or 1) - 2)
    add = parser.add_argument
    add("--bin", type=Path, default=HERE.parent / "build/release/bin", help="the folder of the programs")
    add("--filter", default=".", help="a regular expression for the cases to run, such as ^row/")
    add("--seconds", type=float, default=0.1, help="how long to time each case (default: %(default)s)")
    add("--jobs", type=int, default=spare_cores, help="processes that build the kernels first")
    add(
        "--out",
        type=Path,
        default=HERE.parent / "build/bench",
        help="where the results go",
    )
    add(
        "--load",
        type=Path,
        nargs="+",
        help="the figures.json of earlier runs, to report on instead of running",
    )
    add("--page", type=Path, help="where figures.md and its chart go, if not to --out")
    return parser.parse_args()


def load_suites() -> dict[str, dict[str, Any]]:
    return {path.parent.name: runpy.run_path(str(path)) for path in sorted(HERE.glob("*/*_suite.py"))}


def progress(what: str, started: float) -> None:
    print(f"{what} after {time.monotonic() - started:.0f} s", file=sys.stderr, flush=True)


def measure(suites: dict[str, dict[str, Any]], arguments: argparse.Namespace) -> Figures:
    figures = Figures(arguments.filter, arguments.seconds, str(arguments.bin.resolve()))
    paths = {area: Path(figures.programs, f"bench_{area}") for area in suites}
    wanted = {area: programs.wanted_cases(path, figures) for area, path in paths.items() if path.exists()}
    wanted = {area: names for area, names in wanted.items() if names}
    if not wanted:
        sys.exit(f"no program in {arguments.bin} has a case that matches {arguments.filter}")
    for area, names in wanted.items():
        started = time.monotonic()
        builders = programs.start_building(paths[area], names, arguments.jobs)
        torch_peer.load()  # It takes seconds, which pass here anyway.
        for builder in builders:
            builder.wait()
        progress(f"{area}: kernels built", started)
        programs.run(paths[area], names, figures)
        progress(f"{area}: {len(names)} cases run", started)
        suites[area]["time_peers"](figures)
        progress(f"{area}: peers run", started)
    return figures


def software() -> list[str]:
    """The host and the versions that a figure depends on, where they can be found."""
    processors = Path("/proc/cpuinfo")
    names = re.findall(r"model name\s*: (.*)", processors.read_text()) if processors.exists() else []
    versions = [f"{os.cpu_count()} cores of {name}" for name in names[:1]]
    for label, module in (("PyTorch", "torch"), ("ONNX Runtime", "onnxruntime")):
        if module in sys.modules:
            versions.append(f"{label} {sys.modules[module].__version__}")
    if shutil.which("nvidia-smi"):
        query = ["nvidia-smi", "--query-gpu=driver_version", "--format=csv,noheader", "--id=0"]
        versions.append(f"NVIDIA's driver {subprocess.check_output(query, text=True).strip()}")
    return [", ".join(versions)]


def write_page(folder: Path, suites: dict[str, dict[str, Any]], figures: Figures) -> None:
    sections = {
        area: "".join(each.for_users().markdown() for each in suite["tables"](figures)).strip() or "Not run."
        for area, suite in suites.items()
    }
    template = string.Template((HERE / "page.md").read_text(encoding="utf-8"))
    page = template.substitute(sections, software="\n".join(f"- {each}" for each in figures.software))
    (folder / "figures.md").write_text(page, encoding="utf-8")
    for suite in suites.values():
        for name, svg in suite.get("charts", lambda _: {})(figures).items():
            (folder / name).write_text(svg, encoding="utf-8")


def main() -> int:
    arguments = parse_arguments()
    suites = load_suites()
    arguments.out.mkdir(parents=True, exist_ok=True)
    if arguments.load:
        figures = Figures.median_of([Figures.load(path) for path in arguments.load])
    else:
        figures = measure(suites, arguments)
        figures.software = software()
        (arguments.out / "figures.json").write_text(json.dumps(dataclasses.asdict(figures), indent=1))
    print("".join(each.markdown() for suite in suites.values() for each in suite["tables"](figures)), end="")
    write_page(arguments.page or arguments.out, suites, figures)
    for name, error in figures.failures.items():
        print(f"FAILED {name}: {error}", file=sys.stderr)
    return 1 if figures.failures else 0


if __name__ == "__main__":
    sys.exit(main())
