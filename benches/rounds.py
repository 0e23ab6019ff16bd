#!/usr/bin/env python3
"""Durable rounds a second beside LangGraph, and the time that the cluster adds to a round.

    pip install langgraph langgraph-checkpoint-sqlite
    cargo build --release --bin inquest --example load
    benches/rounds.py target/release

In a round, four experts that do no work run side by side, and then one decision is taken. Both sides
store each step before they start the next, in SQLite with a write-ahead log and `synchronous = FULL`.
Inquest's experts are in another process, over loopback TCP, and its time takes in each task's
submission and intake. LangGraph runs in one process, with the faster of its two SQLite checkpointers.
Both stores are in TMPDIR, which must be on a disk for the syncs to cost anything.
"""

import asyncio
import operator
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from importlib.metadata import version
from pathlib import Path
from typing import Annotated, Any, TypedDict

import load
from langgraph.checkpoint.sqlite import SqliteSaver
from langgraph.checkpoint.sqlite.aio import AsyncSqliteSaver
from langgraph.graph import END, START, StateGraph

ROUNDS, EXPERTS = 20, ["a", "b", "c", "d"]
# Tasks open at once, tasks in all, and how many times LangGraph's rate is the target.
LOADS = [(1, 50, 1.0), (64, 256, 8.0)]
# Tasks open at once that leave the coordinator below saturation, and the most that a round may take.
LIGHT_LOADS, MEDIAN_MS, P99_MS = [1, 4], 5.0, 25.0
FULL = "PRAGMA synchronous = FULL"


class State(TypedDict):
    decisions: Annotated[int, operator.add]
    expert_runs: Annotated[int, operator.add]


def graph(saver: Any, node: Callable[[dict[str, int]], Any]) -> Any:
    builder = StateGraph(State)
    builder.add_node("decide", node({"decisions": 1}))
    for expert in EXPERTS:
        builder.add_node(expert, node({"expert_runs": 1}))
    builder.add_edge(START, "decide")
    builder.add_edge(EXPERTS, "decide")
    builder.add_conditional_edges("decide", lambda s: END if s["decisions"] > ROUNDS else EXPERTS)
    return builder.compile(checkpointer=saver)


def arguments(task: int) -> dict[str, Any]:
    config = {"configurable": {"thread_id": str(task)}, "recursion_limit": 3 * ROUNDS}
    return {"input": {"decisions": 0, "expert_runs": 0}, "config": config, "durability": "sync"}


def with_threads(store: str, at_once: int, tasks: int) -> list[State]:
    with SqliteSaver.from_conn_string(store) as saver, ThreadPoolExecutor(at_once) as pool:
        saver.conn.execute(FULL)
        app = graph(saver, lambda update: lambda _: update)
        return list(pool.map(lambda task: app.invoke(**arguments(task)), range(tasks)))


def with_asyncio(store: str, at_once: int, tasks: int) -> list[State]:
    def node(update: dict[str, int]) -> Any:
        async def run(_: State) -> dict[str, int]:
            return update

        return run

    async def run_all() -> list[Any]:
        async with AsyncSqliteSaver.from_conn_string(store) as saver:
            await saver.conn.execute(FULL)
            app, room = graph(saver, node), asyncio.Semaphore(at_once)

            async def run_one(task: int) -> Any:
                async with room:
                    return await app.ainvoke(**arguments(task))

            return await asyncio.gather(*map(run_one, range(tasks)))

    return asyncio.run(run_all())


def langgraph_rate(at_once: int, tasks: int) -> float:
    rates = []
    for run in (with_threads, with_asyncio):
        with tempfile.TemporaryDirectory() as folder:
            began = time.monotonic()
            states = run(f"{folder}/store.db", at_once, tasks)
            rates.append(tasks * ROUNDS / (time.monotonic() - began))
        assert [state["expert_runs"] for state in states] == [ROUNDS * len(EXPERTS)] * tasks
    return max(rates)


def inquest(release: Path, at_once: int, tasks: int) -> load.Load:
    ran = load.run(release, tasks=tasks, open=at_once, rounds=ROUNDS, workers=4, slots=64)
    assert (ran.rounds, ran.expert_runs) == (tasks * ROUNDS, tasks * ROUNDS * len(EXPERTS))
    return ran


def main(release: Path) -> int:
    print(*(f"{name} {version(name)}" for name in ["langgraph", "langgraph-checkpoint-sqlite"]))
    met = True
    for at_once, tasks, target in LOADS:
        ours = inquest(release, at_once, tasks)
        rate, theirs = ours.rounds / ours.seconds, langgraph_rate(at_once, tasks)
        print(f"{at_once} at once: Inquest {rate:.0f} rounds/s, LangGraph {theirs:.0f}", end="")
        print(f", {rate / theirs:.1f} times (target {target:g})")
        met &= rate > theirs * target
    for at_once in LIGHT_LOADS:
        ours = inquest(release, at_once, 100 * at_once)
        print(
            f"a round, {at_once} at once: median {ours.median_ms:.2f} ms, p99 {ours.p99_ms:.2f} ms"
        )
        met &= ours.median_ms <= MEDIAN_MS and ours.p99_ms <= P99_MS
    return int(not met)


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1])) if len(sys.argv) > 1 else __doc__)
