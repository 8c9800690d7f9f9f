"""Times a language server as an editor uses it."""

import json
import re
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import workloads
from commands import Row, compare

Json = dict[str, Any]
SAMPLES = 15
# yaml-language-server waits this long after a keystroke before it validates. That is not held against it.
PEER_DEBOUNCE_MS = 200
CAPABILITIES = {"workspace": {"configuration": True}, "textDocument": {"publishDiagnostics": {}}}
STANDARD = "definition references rename codeAction inlayHint codeLens documentSymbol semanticTokens/full foldingRange"
REQUESTS = [
    *(f"textDocument/{name}" for name in STANDARD.split()),
    "workspace/symbol",
    "starpath/compile",
    "starpath/trace",
    "starpath/preview",
]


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
                assert "error" not in message, message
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


class Session:
    """A graph that is open with a misspelt key in its middle. Each keystroke mends or breaks that key."""

    def __init__(self, command: list[str], settings: Json, text: str, folder: Path) -> None:
        lines = text.split("\n")
        # A node's own keys, since the peer's schema says nothing of those inside `config`.
        keys = [number for number, line in enumerate(lines) if re.match(r" {4}(config|prompt|input):", line)]
        self.line = line = keys[len(keys) // 2]
        self.column = column = lines[line].index(":")
        lines[line] = f"{lines[line][:column]}x{lines[line][column:]}"
        self.lines, self.uri, self.version = lines, (folder / "g.yaml").as_uri(), 0
        document = {"uri": self.uri, "languageId": "yaml", "version": 0, "text": "\n".join(lines)}
        began, self.client = time.perf_counter(), Client(command, settings)
        self.client.request("initialize", processId=None, rootUri=folder.as_uri(), capabilities=CAPABILITIES)
        self.client.send(method="initialized", params={})
        self.client.send(method="textDocument/didOpen", params={"textDocument": document})
        self.client.wait_for_marks(line, are_there=True)
        self.start_ms = (time.perf_counter() - began) * 1000

    def press_key(self) -> None:
        self.version += 1
        mends = self.version % 2
        span = {"start": place(self.line, self.column), "end": place(self.line, self.column + mends)}
        change = {"range": span, "text": "" if mends else "x"}
        params = {"textDocument": {"uri": self.uri, "version": self.version}, "contentChanges": [change]}
        self.client.send(method="textDocument/didChange", params=params)
        self.client.wait_for_marks(self.line, are_there=not mends)

    def mend(self) -> None:
        """Edits the graph, and leaves it without its mistake."""
        for _ in range(1 + self.version % 2):
            self.press_key()

    def ask(self, method: str, position: Json) -> float:
        """Every request gets the parameters of all, and ignores those that it does not know."""
        screen = {"start": position, "end": place(position["line"] + 50, 0)}
        context = {"includeDeclaration": True, "diagnostics": [], "triggerKind": 1}
        params = {
            "position": position,
            "range": screen,
            "context": context,
            "newName": "renamed",
            "query": "n1",
        }
        return timed(lambda: self.client.request(method, textDocument={"uri": self.uri}, **params))

    def memory_mib(self) -> float:
        status = Path(f"/proc/{self.client.process.pid}/status").read_text()
        return int(re.findall(r"VmRSS:\s*(\d+)", status)[0]) / 1024


def place(line: int, character: int) -> Json:
    return {"line": line, "character": character}


@contextmanager
def editing(command: list[str], settings: Json, text: str) -> Iterator[Session]:
    with tempfile.TemporaryDirectory() as folder:
        session = Session(command, settings, text, Path(folder))
        try:
            yield session
        finally:
            session.client.process.kill()


def everyday(command: list[str], settings: Json, text: str) -> dict[str, float]:
    with editing(command, settings, text) as session:
        key = place(session.line, session.column - 2)
        return {
            "Start": session.start_ms,
            "Keystroke": statistics.median(timed(session.press_key) for _ in range(SAMPLES)),
            "Completion": statistics.median(
                session.ask("textDocument/completion", key) for _ in range(SAMPLES)
            ),
            "Hover": statistics.median(session.ask("textDocument/hover", key) for _ in range(SAMPLES)),
            "Memory": session.memory_mib(),
        }


def after_keystrokes(starpath: Path, text: str) -> dict[str, float]:
    """Times each request on a node's name. It is the first after an edit, so it finds nothing cached."""
    with editing([str(starpath), "lsp"], {}, text) as session:
        names = (
            (number, re.search(r"(?:^  |id: )n(?=\d)", line)) for number, line in enumerate(session.lines)
        )
        name = next(place(number, found.end()) for number, found in names if found and number > session.line)

        def first_answer(method: str) -> float:
            session.mend()
            return session.ask(method, name)

        return {method: statistics.median(first_answer(method) for _ in range(3)) for method in REQUESTS}


def growth(starpath: Path, seed: int) -> Iterator[Row]:
    sizes = (200, 2000, 20000)
    yield ["Request, in its slowest format", *(f"{size:,} nodes" for size in sizes)]
    times = [
        [after_keystrokes(starpath, write(size, seed)) for write in workloads.FORMATS.values()]
        for size in sizes
    ]
    for method in REQUESTS:
        slowest = (max(figures[method] for figures in formats) for formats in times)
        yield [f"`{method.removeprefix('textDocument/')}`", *(f"{ms:.1f} ms" for ms in slowest)]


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
            name: everyday([str(starpath), "lsp"], {}, write(size, seed))
            for name, write in workloads.FORMATS.items()
        }
        theirs = everyday(
            [str(peers / "yls/node_modules/.bin/yaml-language-server"), "--stdio"],
            settings,
            workloads.ir(size, seed),
        )
        theirs["Keystroke"] -= PEER_DEBOUNCE_MS
        for work, figure in theirs.items():
            unit = "MiB" if work == "Memory" else "ms"
            others = (f"{ours[name][work]:.1f} {unit}" for name in ("authoring", "agentloom"))
            yield [*compare(f"{work}, {size:,} nodes", ours["ir"][work], figure, unit, "yls"), *others]
