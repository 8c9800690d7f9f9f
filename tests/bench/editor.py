"""Times a language server as an editor uses it."""

import json
import re
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import workloads
from commands import Row, compare

Json = dict[str, Any]
SAMPLES = 15
# yaml-language-server waits this long after a keystroke before it validates. That is not held against it.
PEER_DEBOUNCE_MS = 200


class Client:
    def __init__(self, command: list[str], settings: Json) -> None:
        self.process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        self.settings, self.requests = settings, 0

    def send(self, **message: object) -> None:
        assert self.process.stdin
        body = json.dumps({"jsonrpc": "2.0", **message}).encode()
        self.process.stdin.write(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))
        self.process.stdin.flush()

    def wait(self, is_wanted: Callable[[Json], bool]) -> None:
        stdout = self.process.stdout
        assert stdout
        while True:
            length = int(stdout.readline().removeprefix(b"Content-Length:"))
            while stdout.readline().strip():
                pass
            message = json.loads(stdout.read(length))
            if "method" in message and "id" in message:
                items = message["params"]["items"] if message["method"] == "workspace/configuration" else None
                self.send(
                    id=message["id"],
                    result=items and [self.settings.get(item.get("section"), {}) for item in items],
                )
            elif is_wanted(message):
                return

    def request(self, method: str, **params: object) -> None:
        self.requests += 1
        self.send(id=self.requests, method=method, params=params)
        self.wait(lambda message: message.get("id") == self.requests)

    def wait_for_marks(self, line: int, *, are_there: bool) -> None:
        def is_wanted(message: Json) -> bool:
            marks = (
                message["params"]["diagnostics"]
                if message.get("method") == "textDocument/publishDiagnostics"
                else None
            )
            return marks is not None and are_there == any(
                mark["range"]["start"]["line"] == line and mark.get("severity", 1) < 3 for mark in marks
            )

        self.wait(is_wanted)


def timed(act: Callable[[], None]) -> float:
    began = time.perf_counter()
    act()
    return (time.perf_counter() - began) * 1000


def session(command: list[str], settings: Json, text: str) -> dict[str, float]:
    """Opens a graph with a misspelt key in its middle, then mends and breaks that key in turns."""
    lines = text.split("\n")
    keys = [number for number, line in enumerate(lines) if re.match(r" +(config|prompt|input):", line)]
    line = keys[len(keys) // 2]
    column = lines[line].index(":")
    lines[line] = f"{lines[line][:column]}x{lines[line][column:]}"
    place, after = {"line": line, "character": column}, {"line": line, "character": column + 1}
    with tempfile.TemporaryDirectory() as folder:
        uri, began = Path(folder, "g.yaml").as_uri(), time.perf_counter()
        client = Client(command, settings)
        capabilities = {"workspace": {"configuration": True}, "textDocument": {"publishDiagnostics": {}}}
        client.request("initialize", processId=None, rootUri=Path(folder).as_uri(), capabilities=capabilities)
        client.send(method="initialized", params={})
        document = {"uri": uri, "languageId": "yaml", "version": 0, "text": "\n".join(lines)}
        client.send(method="textDocument/didOpen", params={"textDocument": document})
        client.wait_for_marks(line, are_there=True)
        figures, versions = {"Start": (time.perf_counter() - began) * 1000}, iter(range(1, SAMPLES + 1))

        def press_key() -> None:
            version = next(versions)
            change = {
                "range": {"start": place, "end": after if version % 2 else place},
                "text": "" if version % 2 else "x",
            }
            client.send(
                method="textDocument/didChange",
                params={"textDocument": {"uri": uri, "version": version}, "contentChanges": [change]},
            )
            client.wait_for_marks(line, are_there=not version % 2)

        def ask(method: str) -> Callable[[], None]:
            return lambda: client.request(
                f"textDocument/{method}",
                textDocument={"uri": uri},
                position=place | {"character": column - 2},
            )

        for name, act in [
            ("Keystroke", press_key),
            ("Completion", ask("completion")),
            ("Hover", ask("hover")),
        ]:
            figures[name] = statistics.median(timed(act) for _ in range(SAMPLES))
        figures["Memory"] = (
            int(re.findall(r"VmRSS:\s*(\d+)", Path(f"/proc/{client.process.pid}/status").read_text())[0])
            / 1024
        )
        client.process.kill()
        return figures


def beside_peer(starpath: Path, peers: Path, seed: int) -> Iterator[Row]:
    yield ["Work", "starpath, IR", "Peer, IR", "Ratio", "Authoring", "AgentLoom"]
    schema = next(peers.glob("stargraph/lib/*/site-packages/stargraph/schemas/ir-v1-draft7.json"))
    settings = {
        "yaml": {
            "schemas": {schema.as_uri(): "*.yaml"},
            "schemaStore": {"enable": False},
            "kubernetesCRDStore": {"enable": False},
        }
    }
    for size in (20, 200, 2000):
        ours = {
            name: session([str(starpath), "lsp"], {}, write(size, seed))
            for name, write in workloads.FORMATS.items()
        }
        theirs = session(
            [str(peers / "yls/node_modules/.bin/yaml-language-server"), "--stdio"],
            settings,
            workloads.ir(size, seed),
        )
        theirs["Keystroke"] -= PEER_DEBOUNCE_MS
        for work, figure in theirs.items():
            unit = "MiB" if work == "Memory" else "ms"
            others = (f"{ours[name][work]:.1f} {unit}" for name in ("authoring", "agentloom"))
            yield [*compare(f"{work}, {size:,} nodes", ours["ir"][work], figure, unit, "yls"), *others]
