#!/usr/bin/env python3
"""Tasks a second with 1 to 32 worker processes of 2 slots, beside a straight line.

    benches/scaling.py target/release/inquest

The case and the model server, with its 200 ms of latency, are those of `model_calls.py`. The queue
stays full. The rate is taken after each worker's share of tasks has ended twice, until it has ten times.
"""

import subprocess
import sys
import tempfile
import threading
import time
from contextlib import ExitStack
from http.server import ThreadingHTTPServer
from pathlib import Path

from model_calls import LATENCY, Scripted, write_case
from nodes import environment, free_port, started

POOLS = [1, 2, 4, 8, 16, 32]
# In tasks for each worker.
WARM, MEASURED, QUEUED = 2, 10, 14
TARGET = 0.9
# The tasks a second of a worker whose two slots do nothing but wait for a task's 30 model calls.
IDEAL = 2 / (30 * LATENCY)


class Server(ThreadingHTTPServer):
    # The default of 5 would drop connections, and each would then wait a second.
    request_queue_size = 1024


def rate(binary: str, model_url: str, folder: Path, workers: int) -> float:
    (case := folder / "case").mkdir()
    write_case(case)
    address = f"127.0.0.1:{free_port()}"
    serve = [binary, "coordinator", "--listen", address, "--store", str(folder / "store.db")]
    work = [binary, "worker", "--coordinator", address, "--slots", "2"]
    work += ["--model", "scripted", "--base-url", model_url]
    with ExitStack() as stack:
        coordinator = stack.enter_context(started(folder / "coordinator", *serve))
        for number in range(workers):
            stack.enter_context(started(folder / f"worker-{number}", *work))
        coordinator.wait_for("a worker joined", workers)
        submit = [binary, "submit", "--coordinator", address, *[str(case)] * (QUEUED * workers)]
        subprocess.run(submit, env=environment(), stdout=subprocess.DEVNULL, check=True)

        coordinator.wait_for("task ended", WARM * workers)
        began = time.monotonic()
        coordinator.wait_for("task ended", MEASURED * workers)
        seconds = time.monotonic() - began
        assert coordinator.count("TASK_STATE_CONCLUDED") >= MEASURED * workers
        return (MEASURED - WARM) * workers / seconds


def main(binary: str) -> int:
    server = Server(("127.0.0.1", 0), Scripted)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    model_url = f"http://127.0.0.1:{server.server_port}/v1"
    each: list[float] = []
    for workers in POOLS:
        with tempfile.TemporaryDirectory() as folder:
            each.append(rate(binary, model_url, Path(folder), workers) / workers)
        shares = f"{each[-1] / each[0]:.2f} of linear, {each[-1] / IDEAL:.2f} of the ideal"
        print(f"{workers} workers: {each[-1] * workers:.2f} tasks/s, {shares}", flush=True)
    return int(min(each) < TARGET * each[0])


if __name__ == "__main__":
    sys.exit(main(str(Path(sys.argv[1]).resolve())) if len(sys.argv) > 1 else __doc__)
