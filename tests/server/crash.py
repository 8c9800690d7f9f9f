"""Kills a server with 1,000 runs under way and 10,000 waiting, and again amid the answers: crash.py STARPATH"""

import asyncio
import resource
import sqlite3
import sys
import tempfile
import time
from collections import Counter
from contextlib import suppress
from pathlib import Path

from harness import APPROVAL, Json, message, read_message, serving

RUNNING, WAITING = 1_000, 10_000
CHAIN = """name: chain
config: {provider: openai, model: gpt-4o-mini}
steps:
  - {id: first, type: llm_call, prompt: 'one {state.n}'}
  - {id: second, type: llm_call, prompt: 'two {state.n}', depends_on: [first]}
"""


class Model:
    """Answers first calls at once, and holds second ones until it is released."""

    def __init__(self) -> None:
        self.calls: Counter[str] = Counter()
        self.released = asyncio.Event()

    async def serve(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        reply = {"choices": [{"message": {"role": "assistant", "content": "ok"}, "finish_reason": "stop"}]}
        with suppress(asyncio.IncompleteReadError, ConnectionError):
            while True:
                prompt = (await read_message(reader))[1]["messages"][-1]["content"]
                self.calls[prompt] += 1
                if prompt.startswith("two"):
                    await self.released.wait()
                writer.write(message("HTTP/1.1 200 OK", reply))
        writer.close()


def orders(graph: str, field: str, count: int) -> list[tuple[str, Json]]:
    bodies = ({"graph_id": graph, "params": {field: str(n)}, "idempotency_key": str(n)} for n in range(count))
    return [("POST /v1/runs", body) for body in bodies]


async def main(starpath: Path, folder: Path) -> None:
    (folder / "approval.yaml").write_text(APPROVAL)
    (folder / "chain.yaml").write_text(CHAIN)
    model = Model()
    listener = await asyncio.start_server(model.serve, "127.0.0.1", 0, backlog=4096)
    address = f"http://127.0.0.1:{listener.sockets[0].getsockname()[1]}/v1"
    flags = ["--graph", ".", "--max-runs", "1500", "--lm-url", address, "--lm-model", "stand-in"]
    asking, calling = orders("approval", "draft", WAITING), orders("chain", "n", RUNNING)
    started: list[tuple[int, Json]] = []
    repeated: list[tuple[int, Json]] = []
    answered: list[tuple[int, Json]] = []
    answered_again: list[tuple[int, Json]] = []

    async with serving(starpath, folder, *flags) as server:
        await server.each(asking, started)
        await server.until("waiting", WAITING)
        print(f"{WAITING} waiting: {server.peak_mib():.0f} MiB")
        answers = [(f"POST /approve/{run['run_id']}", None) for _, run in started]
        await server.each(calling, started)
        async with asyncio.timeout(120):
            while len(model.calls) < 2 * RUNNING:
                await asyncio.sleep(0.05)
        assert await server.count("running") == RUNNING
        print(f"and {RUNNING} under way: {server.peak_mib():.0f} MiB")

    model.released.set()
    began = time.monotonic()
    async with serving(starpath, folder, *flags) as server:
        await server.until("done", RUNNING)
        print(f"restarted, and finished those in {time.monotonic() - began:.1f} s")
        await server.each(asking + calling, repeated)
        answering = asyncio.create_task(server.each(answers, answered))
        while len(answered) < WAITING // 2:
            await asyncio.sleep(0.01)
    with suppress(asyncio.IncompleteReadError, ConnectionError):
        await answering

    async with serving(starpath, folder, *flags) as server:
        await server.each(answers, answered_again)
        await server.until("done", RUNNING + WAITING)

    ids = sorted(run["run_id"] for _, run in started)
    assert ids == sorted(run["run_id"] for _, run in repeated), "a repeated order started another run"
    accepted = Counter(run["run_id"] for status, run in answered + answered_again if status == 202)
    assert max(accepted.values()) == 1, "an answer that was accepted was lost"
    expected = {f"{call} {n}": times for n in range(RUNNING) for call, times in [("one", 1), ("two", 2)]}
    assert model.calls == expected, "a finished call was made again"
    stored = sqlite3.connect(folder / "run.sqlite").execute("SELECT id, status, steps FROM starpath_runs")
    assert sorted(stored) == [(run_id, "done", 2) for run_id in ids]
    print("no run was lost or doubled")


if __name__ == "__main__":
    most = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))
    with tempfile.TemporaryDirectory() as scratch:
        asyncio.run(main(Path(sys.argv[1]).resolve(), Path(scratch)))
