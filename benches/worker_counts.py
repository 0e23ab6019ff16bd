#!/usr/bin/env python3
"""Check that every case has the same report with 1 worker and with 8.

    benches/worker_counts.py target/release/inquest suite/cases/*

Every field is compared but the task's id: outcome, candidates, evidence, graph, rounds and cost.
"""

import json
import subprocess
import sys
from typing import Any

FEW, MANY = 1, 8
CONCLUDED, INCONCLUSIVE = 0, 3


def solve(binary: str, cases: tuple[str, ...], workers: int) -> list[dict[str, Any]]:
    command = [binary, "solve", *cases, "--json", "--experts", "builtin", f"--workers={workers}"]
    ran = subprocess.run(command, stdout=subprocess.PIPE, check=False)
    reports = [json.loads(line) | {"task": None} for line in ran.stdout.splitlines()]
    if ran.returncode not in (CONCLUDED, INCONCLUSIVE) or len(reports) != len(cases):
        sys.exit(f"not every case was solved with {workers} workers")
    return reports


def main(binary: str, *cases: str) -> int:
    few, many = solve(binary, cases, FEW), solve(binary, cases, MANY)
    different = [(one, other) for one, other in zip(few, many, strict=True) if one != other]
    for one, other in different:
        print(f"{one['case']} differs in", ", ".join(key for key in one if one[key] != other[key]))
    same = len(cases) - len(different)
    print(f"{same} of {len(cases)} cases have the same report with {FEW} worker and with {MANY}")
    return int(bool(different))


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]) if len(sys.argv) > 2 else __doc__)
