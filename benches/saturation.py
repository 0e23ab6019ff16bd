#!/usr/bin/env python3
"""Find where one coordinator on SQLite saturates, with workers that do no work.

    cargo build --release --bin inquest --example load
    benches/saturation.py target/release

All workers are in one process, each with two slots and a connection of its own. A task has an
intake and five rounds of four jobs. The run fails if any job is given up. The open tasks are
the most that were seen at once, and the cores and the memory are the coordinator's.
"""

import sys
from pathlib import Path

import load

ROUNDS, JOBS = 5, 4
# Workers, tasks open at once, and tasks in all.
LOADS = [(10, 4, 500), (10, 100, 2000), (100, 1000, 2000), (1000, 1000, 2000), (1000, 10000, 10000)]


def main(release: Path) -> None:
    print("workers | open tasks | rounds/s | median round | jobs run again | cores | memory")
    for workers, at_once, tasks in LOADS:
        ran = load.run(release, tasks=tasks, open=at_once, rounds=ROUNDS, workers=workers, slots=2)
        assert ran.rounds == tasks * ROUNDS
        speed = f"{ran.rounds / ran.seconds:,.0f} | {ran.median_ms:,.0f} ms"
        again = ran.expert_runs - ran.rounds * JOBS
        cost = f"{ran.coordinator_cores:.2f} | {ran.coordinator_mb:,.0f} MB"
        print(f"{workers:,} | {ran.most_open:,} | {speed} | {again:,} | {cost}", flush=True)


if __name__ == "__main__":
    main(Path(sys.argv[1])) if len(sys.argv) > 1 else sys.exit(__doc__)
