#!/usr/bin/env python3
"""Compare a coordinator's resident memory after 500 tasks and after 5,000, on SQLite.

    benches/coordinator_memory.py target/release/inquest

Tasks come 100 at a time, and each one's report is fetched. It reads /proc, so it needs Linux.
"""

import sys
import tempfile
import time
from pathlib import Path

from nodes import free_port, started, submit

BATCH, EARLY, LATE, TARGET_GROWTH = 100, 500, 5000, 0.2


def resident_mib(process: int) -> float:
    lines = Path(f"/proc/{process}/status").read_text().splitlines()
    return next(int(line.split()[1]) for line in lines if line.startswith("VmRSS")) / 1024


def measure(binary: str, folder: Path) -> dict[int, float]:
    address, memory = f"127.0.0.1:{free_port()}", {}
    worker = [binary, "worker", "--coordinator", address]
    with (
        started(folder / "coordinator", binary, "coordinator", "--listen", address) as coordinator,
        started(folder / "worker-1", *worker),
        started(folder / "worker-2", *worker),
    ):
        start = time.monotonic()
        for done in range(BATCH, LATE + 1, BATCH):
            submit(binary, address, folder, BATCH, "--wait", "--json")
            if done % EARLY == 0:
                memory[done] = resident_mib(coordinator.process.pid)
                print(f"{done} tasks: {memory[done]:.1f} MiB", flush=True)
        stored = (folder / "inquest.db").stat().st_size / LATE / 1024
        print(f"{LATE / (time.monotonic() - start):.0f} tasks a second, {stored:.0f} KiB each")
    return memory


def main() -> int:
    with tempfile.TemporaryDirectory() as folder:
        memory = measure(str(Path(sys.argv[1]).resolve()), Path(folder))
    growth = memory[LATE] / memory[EARLY] - 1
    print(f"growth from {EARLY} to {LATE} tasks: {growth:+.1%}")
    return int(growth > TARGET_GROWTH)


if __name__ == "__main__":
    sys.exit(main())
