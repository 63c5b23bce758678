"""Runs the benchmarks and their peers, and prints the tables of ratios as Markdown.

Each folder AREA here is a program, bench_AREA, and a suite, AREA/AREA_suite.py. The suite defines
`time_peers(figures)` and `tables(figures) -> str`, and may define `charts(figures) -> {file name: SVG}`.
PyTorch and ONNX Runtime are timed where they are installed. LAMINA_DEVICE chooses lamina's device.
"""

import argparse
import dataclasses
import json
import os
import runpy
import sys
import time
from pathlib import Path
from typing import Any

from support import programs, torch_peer
from support.figures import Figure, Figures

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
        help="where the figures, tables and charts go",
    )
    add("--load", type=Path, help="an earlier figures.json to report on, instead of running")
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


def load_figures(path: Path) -> Figures:
    stored = json.loads(path.read_text())
    cases = {name: Figure(**figure) for name, figure in stored.pop("cases").items()}
    return Figures(**stored, cases=cases)


def main() -> int:
    arguments = parse_arguments()
    suites = load_suites()
    figures = load_figures(arguments.load) if arguments.load else measure(suites, arguments)
    arguments.out.mkdir(parents=True, exist_ok=True)
    if not arguments.load:
        (arguments.out / "figures.json").write_text(json.dumps(dataclasses.asdict(figures), indent=1))
    tables = "".join(suite["tables"](figures) for suite in suites.values())
    (arguments.out / "tables.md").write_text(tables, encoding="utf-8")
    print(tables, end="")
    for suite in suites.values():
        for name, svg in suite.get("charts", lambda _: {})(figures).items():
            (arguments.out / name).write_text(svg, encoding="utf-8")
    for name, error in figures.failures.items():
        print(f"FAILED {name}: {error}", file=sys.stderr)
    return 1 if figures.failures else 0


if __name__ == "__main__":
    sys.exit(main())
