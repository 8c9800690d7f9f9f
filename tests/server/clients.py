"""Other people's clients against the server: clients.py STARPATH SCHEMATHESIS [STARGRAPH]"""

import asyncio
import json
import subprocess
import sys
import tempfile
from pathlib import Path

from harness import APPROVAL, Server, serving

CONFIG = Path(__file__).with_name("schemathesis.toml").resolve()


async def waiting_run(server: Server) -> str:
    waiting = await server.count("waiting")
    run = await server.call("POST /v1/runs", {"graph_id": "approval", "params": {"draft": "hi"}})
    await server.until("waiting", waiting + 1)
    return str(run["run_id"])


async def stargraph_responds(stargraph: str, server: Server, folder: Path) -> None:
    run_id = await waiting_run(server)
    (folder / "yes.json").write_text('{"decision": "approve"}')
    flags = ["--response", str(folder / "yes.json"), "--actor", "ops", "--server", server.url]
    line = [stargraph, "respond", run_id, *flags]
    first = await asyncio.to_thread(subprocess.run, line, capture_output=True, check=True)
    second = await asyncio.to_thread(subprocess.run, line, capture_output=True, check=False)
    assert json.loads(first.stdout)["status"] == "running"
    assert b"HTTP 409" in second.stderr, second.stderr
    transcript = await server.call(f"GET /v1/runs/{run_id}/transcript")
    assert (transcript["state"]["sent"], transcript["answers"][0][1]["actor"]) == ("sent hi", "ops")
    print("stargraph respond: answered once, and was refused the second time")


async def main(folder: Path, starpath: str, schemathesis: str, stargraph: str | None = None) -> None:
    (folder / "approval.yaml").write_text(APPROVAL)
    async with serving(Path(starpath).resolve(), folder, "--graph", "approval.yaml") as server:
        if stargraph:
            await stargraph_responds(stargraph, server, folder)
        for _ in range(10):
            await waiting_run(server)
        line = [schemathesis, "--config-file", str(CONFIG), "run", f"{server.url}/openapi.json"]
        await asyncio.to_thread(subprocess.run, line, cwd=folder, check=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        asyncio.run(main(Path(scratch), *sys.argv[1:]))
