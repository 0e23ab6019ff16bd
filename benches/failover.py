#!/usr/bin/env python3
"""Time a change of leader on PostgreSQL, with default settings.

    benches/failover.py target/release/inquest

The time runs from the signal until the other coordinator has ended a task. So it takes in the
lease, the recovery of 200 running tasks, the worker's return and real work.
"""

import signal
import statistics
import sys
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

from nodes import free_port, postgres, started, submit

TRIALS, TASKS, TARGET_SECONDS = 5, 200, 5.0


def trial(binary: str, folder: Path, death: signal.Signals) -> float:
    addresses = [f"127.0.0.1:{free_port()}" for _ in range(2)]
    with ExitStack() as stack:
        store = stack.enter_context(postgres(folder))
        coordinators = []
        for address in addresses:
            command = [binary, "coordinator", "--listen", address, "--store", store]
            coordinators.append(stack.enter_context(started(folder / address, *command)))
            coordinators[-1].wait_for("listening")
        leader, standby = coordinators
        submit(binary, ",".join(addresses), folder, TASKS)
        command = [binary, "worker", "--coordinator", ",".join(addresses)]
        stack.enter_context(started(folder / "worker", *command))
        leader.wait_for("task ended")

        leader.process.send_signal(death)
        start = time.monotonic()
        standby.wait_for("task ended")
        seconds = time.monotonic() - start
        standby.wait_for("task ended", TASKS // 2)
        return seconds


def main() -> int:
    binary, worst = str(Path(sys.argv[1]).resolve()), 0.0
    for death in (signal.SIGKILL, signal.SIGSTOP, signal.SIGTERM):
        times = []
        for _ in range(TRIALS):
            with tempfile.TemporaryDirectory() as folder:
                times.append(trial(binary, Path(folder), death))
        print(f"{death.name}: median {statistics.median(times):.2f} s, worst {max(times):.2f} s")
        worst = max(worst, *times)
    return int(worst > TARGET_SECONDS)


if __name__ == "__main__":
    sys.exit(main())
