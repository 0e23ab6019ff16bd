#!/usr/bin/env python3
"""Solve a case with 1 GB of logs, against `rg -ci error` on the same files.

    benches/large_logs.py target/release/inquest [GIGABYTES]

The logs are made up: eight services, half in JSON, with one failure on the last line of one of them.
The run counts only if that failure is the verdict, and both count the same errors in every file.
Each program's best of three runs is taken. It needs ripgrep and GNU time.
"""

import json
import os
import random
import re
import sys
import tempfile
import uuid
from pathlib import Path

from measure import measure

MOST_TIMES_RIPGREP, MOST_MEGABYTES = 10, 300
SERVICES = ["web", "cart", "orders", "search", "billing", "mail", "stock", "auth"]
NEEDLE = "FATAL write /data/orders.wal: no space left on device"
PODS = """$ kubectl get pods
NAME       READY   STATUS             RESTARTS      AGE
orders-0   0/1     CrashLoopBackOff   6 (20s ago)   2d
"""
MESSAGES = [
    ("INFO", "GET /api/v1/products/{n} answered in {m} ms for session {id} from 10.2.{m}.7"),
    ("INFO", "placed order {id} of {m} items for customer user{n}@example.com"),
    ("DEBUG", "cache hit for key product:{n}, with {m} s left to live"),
    ("WARN", "slow query took {n} ms: select * from items where basket = {m}"),
    ("ERROR", "coupon {id} has been used already"),
]


def block(as_json: bool) -> bytes:
    """About 7 MB of lines: too many for a processor to learn by heart."""
    dice, lines = random.Random(1), []
    for level, text in dice.choices(MESSAGES, weights=[50, 20, 25, 4, 1], k=50_000):
        identity = uuid.UUID(int=dice.getrandbits(128))
        message = text.format(n=dice.randrange(99_999), m=dice.randrange(250), id=identity)
        at = f"2025-03-01T10:{dice.randrange(60):02}:00.{dice.randrange(1000):03}Z"
        entry = {"time": at, "level": level, "logger": "shop.http.server", "msg": message}
        lines.append(json.dumps(entry) if as_json else " ".join(entry.values()))
    return ("\n".join(lines) + "\n").encode()


def write_case(folder: Path, gigabytes: float) -> None:
    (folder / "logs").mkdir()
    (folder / "commands").mkdir()
    (folder / "case.toml").write_text('symptom = "orders fail"\n')
    (folder / "commands/pods.txt").write_text(PODS)
    blocks = [block(as_json=False), block(as_json=True)]
    for index, service in enumerate(SERVICES):
        with (folder / f"logs/{service}.log").open("wb") as log:
            while log.tell() < gigabytes * 1e9 / len(SERVICES):
                log.write(blocks[index % 2])
            log.write(f"{NEEDLE}\n".encode() if service == "orders" else b"")


def main(binary: str, gigabytes: str = "1") -> int:
    with tempfile.TemporaryDirectory() as case:
        write_case(Path(case), float(gigabytes))
        ripgrep = min(measure("rg", "-ci", "error", f"{case}/logs") for _ in range(3))
        solve = [binary, "solve", case, "--json", "--experts", "builtin"]
        inquest = min(measure(*solve) for _ in range(3))
        measure(*solve, "--out", f"{case}/out")
        page = next(Path(case, "out").glob("*/report.html")).read_text()
    if inquest.concluded() != ("app/orders", "disk_full"):
        sys.exit("the failure was not found")
    errors = dict(re.findall(r"(\w+)\.log:(\d+)", ripgrep.output.decode()))
    if len(errors) < len(SERVICES) or errors != dict(
        re.findall(r"(\w+) error x(\d+) ongoing", page)
    ):
        sys.exit("the two did not count the same errors")
    print(f"{gigabytes} GB, load average {os.getloadavg()[0]:.1f} on {os.cpu_count()} cores")
    for name, run in [("rg", ripgrep), ("inquest", inquest)]:
        print(
            f"{name}: {run.wall:.2f} s, {run.processor:.2f} s of processor, {run.megabytes:.0f} MB"
        )
    ratio = inquest.wall / ripgrep.wall
    print(
        f"{ratio:.1f} times the wall time, {inquest.processor / ripgrep.processor:.1f} the processor"
    )
    return int(ratio > MOST_TIMES_RIPGREP or inquest.megabytes > MOST_MEGABYTES)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:3]) if len(sys.argv) > 1 else __doc__)
