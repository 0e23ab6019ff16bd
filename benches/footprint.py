#!/usr/bin/env python3
"""Measure the time and peak memory of `inquest solve`, as a whole process, one case at a time.

    benches/footprint.py target/release/inquest suite/cases/boutique-*

Wall time counts against the target. Processor time is given too, since a busy machine inflates it less.
It needs GNU time.
"""

import os
import statistics
import sys

from measure import measure

MOST_MILLISECONDS, MOST_MEGABYTES = 150, 150
CONCLUDED, INCONCLUSIVE = 0, 3


def summarise(name: str, values: list[float], unit: str) -> float:
    median = statistics.median(values)
    print(f"{name}: median {median:.0f} {unit}, worst {max(values):.0f} {unit}")
    return median


def main(binary: str, *cases: str) -> int:
    runs = [measure(binary, "solve", case, "--json", "--experts", "builtin") for case in cases]
    for case, run in zip(cases, runs, strict=True):
        if run.status not in (CONCLUDED, INCONCLUSIVE):
            sys.exit(f"{case} was not solved")
    print(f"{len(runs)} cases, load average {os.getloadavg()[0]:.1f} on {os.cpu_count()} cores")
    wall = summarise("wall time", [run.wall * 1e3 for run in runs], "ms")
    summarise("processor time", [run.processor * 1e3 for run in runs], "ms")
    memory = summarise("peak memory", [run.megabytes for run in runs], "MB")
    return int(wall > MOST_MILLISECONDS or memory > MOST_MEGABYTES)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]) if len(sys.argv) > 2 else __doc__)
