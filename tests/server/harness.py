"""A server in a scratch folder on a free loopback port, and a lean HTTP client for it."""

import asyncio
import json
import os
import socket
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Any

Json = Any
CONNECTIONS = 64

APPROVAL = """id: approval
state: {draft: str, sent: str}
nodes:
  approve: {kind: interrupt, prompt: 'Send {draft}?'}
  send: {kind: template, template: 'sent {draft}', out: sent}
"""


async def read_message(reader: asyncio.StreamReader) -> tuple[bytes, Json]:
    """The head and the JSON body of a request or a reply."""
    head = (await reader.readuntil(b"\r\n\r\n")).lower()
    length = int(head.partition(b"content-length:")[2].partition(b"\r")[0])
    return head, json.loads(await reader.readexactly(length))


def message(first_line: str, body: Json) -> bytes:
    text = json.dumps(body)
    headers = f"host: localhost\r\ncontent-type: application/json\r\ncontent-length: {len(text)}"
    return f"{first_line}\r\n{headers}\r\n\r\n{text}".encode()


class Server:
    def __init__(self, process: asyncio.subprocess.Process, port: int) -> None:
        self.process, self.port, self.url = process, port, f"http://127.0.0.1:{port}"

    async def each(self, requests: list[tuple[str, Json]], replies: list[tuple[int, Json]]) -> None:
        """Sends the requests side by side, and adds the replies as they come."""
        queue = iter(requests)

        async def work() -> None:
            reader, writer = await asyncio.open_connection("127.0.0.1", self.port)
            try:
                for line, body in queue:
                    writer.write(message(f"{line} HTTP/1.1", body))
                    head, reply = await read_message(reader)
                    replies.append((int(head[9:12]), reply))
            finally:
                writer.close()

        await asyncio.gather(*(work() for _ in range(min(len(requests), CONNECTIONS))))

    async def call(self, line: str, body: Json = None) -> Json:
        replies: list[tuple[int, Json]] = []
        await self.each([(line, body)], replies)
        return replies[0][1]

    async def count(self, status: str) -> int:
        return int((await self.call(f"GET /v1/runs?limit=1&status={status}"))["total"])

    async def until(self, status: str, count: int) -> None:
        async with asyncio.timeout(300):
            while await self.count(status) < count:
                await asyncio.sleep(0.05)

    def peak_mib(self) -> float:
        return int(Path(f"/proc/{self.process.pid}/status").read_text().split("VmHWM:")[1].split()[0]) / 1024

    def cpu_seconds(self) -> float:
        fields = Path(f"/proc/{self.process.pid}/stat").read_text().rpartition(")")[2].split()
        return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


@asynccontextmanager
async def serving(program: Path, folder: Path, *flags: str) -> AsyncIterator[Server]:
    """Ends the server with SIGKILL. Stargraph does not tell which port it took, so one is chosen for both."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    line = [str(program), "serve", "--port", str(port), "--db", "run.sqlite", *flags]
    environment = {"PATH": os.environ["PATH"], "HOME": str(folder), "LITELLM_LOCAL_MODEL_COST_MAP": "True"}
    with (folder / "server.log").open("a") as log:
        process = await asyncio.create_subprocess_exec(
            *line, cwd=folder, env=environment, stdout=log, stderr=log
        )
    try:
        server, began = Server(process, port), time.monotonic()
        while True:
            try:
                await server.call("GET /health")
                break
            except ConnectionError:
                assert process.returncode is None, (folder / "server.log").read_text()
                assert time.monotonic() - began < 120
                await asyncio.sleep(0.05)
        yield server
    finally:
        process.kill()
        await process.wait()
