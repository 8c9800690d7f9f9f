"""Runs per second and memory of two servers, each with its journal on disk: rate.py STARPATH STARGRAPH"""

import asyncio
import sys
import tempfile
import time
from pathlib import Path

from harness import Json, serving

GRAPH = """ir_version: 1.0.0
id: three
state_schema: {message: str}
nodes: [{id: a, kind: echo}, {id: b, kind: echo}, {id: c, kind: echo}]
"""


async def measure(program: Path, folder: Path, runs: int) -> None:
    (folder / "graph.yaml").write_text(GRAPH)
    orders = [("POST /v1/runs", {"graph_id": "three", "params": {"message": str(n)}}) for n in range(runs)]
    replies: list[tuple[int, Json]] = []
    async with serving(program, folder, "--graph", "graph.yaml") as server:
        began, spent = time.perf_counter(), server.cpu_seconds()
        await server.each(orders, replies)
        assert {status for status, _ in replies} == {202}
        await server.until("done", runs)
        rate, cpu_ms = runs / (time.perf_counter() - began), (server.cpu_seconds() - spent) * 1000 / runs
        print(f"{program.name}: {rate:.0f} runs/s, {cpu_ms:.2f} ms of CPU a run, {server.peak_mib():.0f} MiB")


if __name__ == "__main__":
    for argument, count in zip(sys.argv[1:], [10_000, 500], strict=False):
        with tempfile.TemporaryDirectory() as scratch:
            asyncio.run(measure(Path(argument).resolve(), Path(scratch), count))
