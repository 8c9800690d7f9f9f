"""Times a server that starts and finishes many short runs, with its journal on disk."""

import asyncio
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from commands import Row
from harness import Json, serving

GRAPH = """ir_version: 1.0.0
id: three
state_schema: {message: str}
nodes: [{id: a, kind: echo}, {id: b, kind: echo}, {id: c, kind: echo}]
"""


async def measure(program: Path, runs: int) -> Row:
    orders = [("POST /v1/runs", {"graph_id": "three", "params": {"message": str(n)}}) for n in range(runs)]
    replies: list[tuple[int, Json]] = []
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "graph.yaml").write_text(GRAPH)
        async with serving(program, Path(folder), "--graph", "graph.yaml") as server:
            began, spent = time.perf_counter(), server.cpu_seconds()
            await server.each(orders, replies)
            assert {status for status, _ in replies} == {202}
            await server.until("done", runs)
            rate, cpu_ms = runs / (time.perf_counter() - began), (server.cpu_seconds() - spent) * 1000 / runs
            return [program.name, f"{rate:,.0f}", f"{cpu_ms:.2f} ms", f"{server.peak_mib():.0f} MiB"]


def beside_peer(starpath: Path, peers: Path) -> Iterator[Row]:
    yield ["Server", "Runs a second", "CPU a run", "Peak memory"]
    yield asyncio.run(measure(starpath, 10_000))
    yield asyncio.run(measure(peers / "stargraph/bin/stargraph", 1000))
