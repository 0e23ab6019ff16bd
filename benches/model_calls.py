#!/usr/bin/env python3
"""Count the model calls of a three-level case, against a scripted server with 200 ms of latency.

    benches/model_calls.py target/release/inquest

Three experts each make two tool calls a round, one after the other, and there is no dispute.
The critical path is the longest chain of requests in which each began after the one before ended.
"""

import json
import os
import re
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

LATENCY = 0.2
MOST_IN_SEQUENCE, MOST_IN_ALL = 16, 45
ROLES = ["pests", "soil", "water"]
LEVELS = ["roots", "rot", "drain"]

Json = dict[str, Any]


def documents(role: str, focus: str) -> list[str]:
    return [f"{role}-{focus}-first", f"{role}-{focus}-second"]


def write_case(folder: Path) -> None:
    (folder / "case.toml").write_text('symptom = "The beans wilt"\ndomain = "garden.toml"\n')
    roles = "".join(f'[[roles]]\nname = "{r}"\ntools = ["record/{r}*"]\n' for r in ROLES)
    (folder / "garden.toml").write_text(f'name = "garden"\n[lead]\nname = "lead"\n{roles}')
    (folder / "record").mkdir()
    for name in (d for role in ROLES for focus in LEVELS for d in documents(role, focus)):
        (folder / "record" / f"{name}.md").write_text(f"a sign in {name}\n")


def after(pattern: str, prompt: str) -> str:
    found = re.search(pattern + r"(\w+)", prompt)
    return found[1] if found else ""


def reply(duty: str, prompt: str) -> Json:
    role, focus = after("Your role: ", prompt), after(r"# Focus\n\nH\d+ ", prompt)
    if duty != "investigate":
        name = LEVELS[LEVELS.index(focus) + 1 if focus else 0]
        return {
            "hypotheses": [{"name": name}, {"name": f"not {name}"}],
            "confidences": [{"hypothesis": name, "confidence": 0.6}],
        }
    for name in documents(role, focus):
        if f"# Output of: read {name}" not in prompt:
            return {"calls": [{"call": f"read {name}"}]}
    quotes = [f"a sign in {name}" for name in documents(role, focus)]
    return {
        "evidence": [{"quote": q, "hypothesis": focus, "bearing": "supports"} for q in quotes],
        "confidences": [{"hypothesis": focus, "confidence": 0.8}],
    }


class Scripted(BaseHTTPRequestHandler):
    # Real model servers keep a connection open.
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    lock = threading.Lock()
    calls = 0
    critical_path = 0

    def do_POST(self) -> None:
        with Scripted.lock:
            Scripted.calls += 1
            depth = Scripted.critical_path + 1
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        prompt = "\n".join(message["content"] for message in request["messages"])
        content = json.dumps(reply(request["response_format"]["json_schema"]["name"], prompt))
        time.sleep(LATENCY)
        with Scripted.lock:
            Scripted.critical_path = max(Scripted.critical_path, depth)
        body = json.dumps({"choices": [{"message": {"content": content}}]}).encode()
        self.send_response(200)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def handle(self) -> None:
        # Workers are killed with requests in flight.
        with suppress(ConnectionError):
            super().handle()

    def log_message(self, format: str, *args: Any) -> None:
        pass


def main(binary: str) -> int:
    server = ThreadingHTTPServer(("127.0.0.1", 0), Scripted)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    model = ["--model", "scripted", "--base-url", f"http://127.0.0.1:{server.server_port}/v1"]
    with tempfile.TemporaryDirectory() as folder:
        write_case(Path(folder))
        started = time.monotonic()
        command = [binary, "solve", folder, "--json", *model]
        output = subprocess.check_output(command, env={"PATH": os.environ["PATH"]})
        seconds = time.monotonic() - started

    verdict = json.loads(output)
    print(f"{verdict['outcome']} on {verdict['candidates'][0]['cause']} in {seconds:.1f} s")
    print(f"{verdict['rounds']} rounds, {verdict['tool_calls']} tool calls")
    print(f"model calls in sequence: {Scripted.critical_path} (at most {MOST_IN_SEQUENCE})")
    print(f"model calls in all: {Scripted.calls} (at most {MOST_IN_ALL})")
    return int(Scripted.critical_path > MOST_IN_SEQUENCE or Scripted.calls > MOST_IN_ALL)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
