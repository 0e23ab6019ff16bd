"""The time and the peak memory of one command. It needs GNU time."""

import json
import os
import subprocess
import tempfile
import time
from typing import NamedTuple

from nodes import environment


class Run(NamedTuple):
    wall: float
    processor: float
    megabytes: float
    status: int
    output: bytes

    def concluded(self) -> tuple[str | None, str] | None:
        """The object and the cause, if the output is a report that has concluded."""
        report = json.loads(self.output)
        if report["outcome"] != "concluded":
            return None
        return report["candidates"][0].get("object"), report["candidates"][0]["cause"]


def measure(*command: str) -> Run:
    """A child's peak memory is never below its parent's, so GNU time, which is small, starts it."""
    with tempfile.TemporaryFile() as output, tempfile.NamedTemporaryFile("r") as peak:
        timed = ["time", "--quiet", "--format=%M", f"--output={peak.name}", *command]
        started = time.perf_counter()
        process = subprocess.Popen(timed, stdout=output, env=environment())
        _, status, usage = os.wait4(process.pid, 0)
        wall, processor = time.perf_counter() - started, usage.ru_utime + usage.ru_stime
        output.seek(0)
        # Linux counts the peak in KiB.
        megabytes = int(peak.read()) * 1024e-6
        return Run(wall, processor, megabytes, os.waitstatus_to_exitcode(status), output.read())
