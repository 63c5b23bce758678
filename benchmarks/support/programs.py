"""Runs the Google Benchmark programs."""

import contextlib
import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from support.figures import Figure, Figures

# What Google Benchmark reports about every case; the rest are the case's own counters.
BOOKKEEPING = {
    *("family_index", "per_family_instance_index", "repetitions", "repetition_index"),
    *("threads", "iterations", "real_time", "cpu_time"),
}


def case_name(reported: str) -> str:
    return reported.partition("/iterations:")[0]


def wanted_cases(program: Path, figures: Figures) -> list[str]:
    listing = subprocess.run([program, "--benchmark_list_tests"], check=True, capture_output=True, text=True)
    return [name for name in map(case_name, listing.stdout.splitlines()) if figures.wants(name)]


def start(
    program: Path, names: list[str], seconds: float, *options: str, variables: Mapping[str, str] | None = None
) -> "subprocess.Popen[bytes]":
    command = [str(program), f"--benchmark_filter=^({'|'.join(names)})/iterations:", *options]
    environment = {**os.environ, **(variables or {}), "LAMINA_BENCH_SECONDS": str(seconds)}
    # Standard output is for the tables; a person at a terminal also sees the progress.
    output = sys.stderr if seconds and sys.stderr.isatty() else subprocess.DEVNULL
    return subprocess.Popen(command, env=environment, stdout=output, stderr=output)


def start_building(program: Path, names: list[str], jobs: int) -> "list[subprocess.Popen[bytes]]":
    """Starts processes that share out the cases and time nothing, so that the kernels reach the cache."""
    return [start(program, names[i::jobs], 0) for i in range(min(jobs, len(names)))]


def reported_cases(report: Path) -> list[dict[str, Any]]:
    """Those that finished, even if the program then crashed and left its report open."""
    for ending in ("", "]}"):
        with contextlib.suppress(OSError, ValueError):
            return list(json.loads(report.read_text() + ending)["benchmarks"])
    return []


def caches_in(folder: str) -> dict[str, str]:
    """The variables that put lamina's cache there, and those that the drivers keep."""
    caches = "LAMINA_CACHE_DIR", "POCL_CACHE_DIR", "CUDA_CACHE_PATH", "NEO_CACHE_DIR", "MESA_SHADER_CACHE_DIR"
    return dict.fromkeys(caches, folder)


def run(
    program: Path, names: list[str], figures: Figures, variables: Mapping[str, str] | None = None
) -> None:
    with tempfile.TemporaryDirectory() as folder:
        report = Path(folder, "report.json")
        status = start(
            program, names, figures.seconds, f"--benchmark_out={report}", variables=variables
        ).wait()
        if status != 0:
            figures.failures[program.name] = f"exit status {status}"
        cases = reported_cases(report)
    for case in cases:
        name, error = case_name(case["name"]), case.get("error_message")
        if error is None:
            counters = {k: v for k, v in case.items() if isinstance(v, float | int) and k not in BOOKKEEPING}
            device, *kernels = case["label"].split(" | ")
            figures.cases[name] = Figure(case["real_time"], device, counters, kernels)
        elif not error.startswith("skipped"):
            figures.failures[name] = error
