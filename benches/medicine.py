#!/usr/bin/env python3
"""Measures the rare-disease experts: loading, time a case, memory, and calibration."""

import argparse
import csv
import json
import resource
import statistics
import subprocess
import time
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

LOADS = 5
BANDS = (0.0, 0.2, 0.4, 0.6, 0.8, 1.01)
CONCLUDED_OR_NOT = (0, 3)


@dataclass(frozen=True)
class Run:
    """One process, from its start to its end."""

    wall: float
    cpu: float
    lines: list[str]


def cpu_so_far() -> float:
    """Give the processor seconds of all finished children."""
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def solve(binary: Path, knowledge: Path, cases: list[Path]) -> Run:
    """Solve the cases in one process."""
    command: list[str | Path] = [binary, "solve", "--json", "--knowledge", knowledge, *cases]
    start, cpu = time.monotonic(), cpu_so_far()
    done = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=False)
    if done.returncode not in CONCLUDED_OR_NOT:
        raise SystemExit(done.returncode)
    return Run(time.monotonic() - start, cpu_so_far() - cpu, done.stdout.splitlines())


def print_calibration(suite: Path, lines: list[str]) -> None:
    """Print how often the first candidate is right, by the confidence that it claims."""
    with (suite / "labels.csv").open(encoding="utf-8", newline="") as file:
        labels = {(row["case"], row["cause"]) for row in csv.DictReader(file)}
    firsts = [
        (first["confidence"], (verdict["case"], first["cause"]) in labels)
        for verdict in map(json.loads, lines)
        for first in verdict["candidates"][:1]
    ]
    for low, high in pairwise(BANDS):
        if band := [first for first in firsts if low <= first[0] < high]:
            claimed, right = (statistics.fmean(column) for column in zip(*band, strict=True))
            print(f"{len(band):4} cases claim {claimed:.2f}, and {right:.2f} are right")


def main() -> None:
    """Run the benchmark."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("suite", type=Path, help="written by `inquest import phenopackets`")
    parser.add_argument("knowledge", type=Path)
    parser.add_argument("--binary", type=Path, default=Path("target/release/inquest"))
    args = parser.parse_args()
    cases = sorted((args.suite / "cases").iterdir())

    alone = [solve(args.binary, args.knowledge, cases[:1]) for _ in range(LOADS)]
    wall = statistics.median(run.wall for run in alone)
    cpu = statistics.median(run.cpu for run in alone)
    print(f"loading and one case: {wall:.2f} s, {cpu:.2f} s of processor time")

    batch = solve(args.binary, args.knowledge, cases)
    each = 1000 / (len(cases) - 1)
    wall, cpu = (batch.wall - wall) * each, (batch.cpu - cpu) * each
    print(f"each of {len(cases) - 1} more: {wall:.0f} ms, {cpu:.0f} ms of processor time")
    # Linux counts in KiB.
    peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * 1024 / 1e6
    print(f"peak memory: {peak:.0f} MB")
    print_calibration(args.suite, batch.lines)


if __name__ == "__main__":
    main()
