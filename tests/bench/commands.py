"""Times whole processes, each in a fresh folder."""

import os
import statistics
import subprocess
import tempfile
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import model
import workloads

Row = list[str]
HELLO = (
    "state: {name: str, text: str}\nnodes:\n  greet: {kind: template, template: 'Hi, {name}', out: text}\n"
)


@dataclass
class Cost:
    ms: float
    stored: int
    stdout: str


class Bench:
    def __init__(self, starpath: Path, peers: Path, rounds: int, seed: int) -> None:
        self.rounds, self.seed = rounds, seed
        self.programs = {
            "starpath": starpath,
            "stargraph": peers / "stargraph/bin/stargraph",
            "agentloom": peers / "agentloom/bin/agentloom",
            "python": peers / "langgraph/bin/python",
        }
        url = model.serve()
        self.environment = {
            "PATH": os.environ["PATH"],
            "PYTHONPATH": ".",
            "LITELLM_LOCAL_MODEL_COST_MAP": "True",
        }
        self.environment |= {"OPENAI_API_KEY": "none", "OPENAI_BASE_URL": f"{url}/v1", "OLLAMA_BASE_URL": url}

    def once(self, files: dict[str, str], *commands: str) -> Cost:
        """The cost of the last command. `{id}` in one stands for the run that the one before it made."""
        with tempfile.TemporaryDirectory() as folder:
            for name, text in files.items():
                Path(folder, name).write_text(text)
            stdout, took = "", 0.0
            for command in commands:
                program, *arguments = command.format(id=stdout.rpartition("run_id=")[2][:8]).split()
                line, environment = [self.programs[program], *arguments], self.environment | {"HOME": folder}
                began = time.perf_counter()
                stdout = subprocess.run(
                    line, cwd=folder, env=environment, capture_output=True, text=True, check=True
                ).stdout
                took = time.perf_counter() - began
            return Cost(
                took * 1000,
                sum(file.stat().st_size for file in Path(folder).glob(".stargraph/run.sqlite*")),
                stdout,
            )

    def median(self, files: dict[str, str], *commands: str) -> float:
        return statistics.median(self.once(files, *commands).ms for _ in range(self.rounds))

    def beside_peers(self) -> Iterator[Row]:
        yield ["Work", "starpath", "Peer", "Ratio"]
        small, large = (workloads.authoring(size, self.seed) for size in (20, 2000))
        many = {f"g{at}.yaml": workloads.authoring(20, self.seed + at) for at in range(1000)}
        for work, files, ours, peer in [
            ("Run one step", {"g.yaml": HELLO}, "run g.yaml -i name=Ada", "stargraph run g.yaml -i name=Ada"),
            ("Compile 2,000 nodes", {"g.yaml": large}, "compile g.yaml", "stargraph compile g.yaml"),
            (
                "Check 1,000 files of 20 nodes; the peer compiles one",
                many | {"g.yaml": small},
                "check .",
                "stargraph compile g.yaml",
            ),
            (
                "50 chained model calls",
                {"g.yaml": workloads.agentloom(50, 0)},
                "run g.yaml",
                "agentloom run g.yaml --lite --checkpoint",
            ),
        ]:
            yield compare(
                work, self.median(files, f"starpath {ours}"), self.median(files, peer), "ms", peer.split()[0]
            )
        loop = f"python {Path(__file__).with_name('langgraph_loop.py')} 5000"
        theirs = statistics.median(float(self.once({}, loop).stdout) * 1000 for _ in range(self.rounds))
        yield compare(
            "5,000 journalled steps",
            self.median(workloads.ring(50), "starpath run g.yaml -q"),
            theirs,
            "ms",
            "langgraph",
        )
        run = f"run g.yaml -q -i load={os.urandom(5000).hex()}"
        sizes = [
            self.once(workloads.ring(50), f"{program} {run}").stored / 1000
            for program in ("starpath", "stargraph")
        ]
        yield compare("Their journal, with 10 kB of state", sizes[0], sizes[1], "kB", "stargraph")

    def growth(self) -> Iterator[Row]:
        yield ["Command", "Size", "Small", "10 times", "100 times"]
        for name, write in workloads.FORMATS.items():
            graphs = [
                {"g.yaml": write(size, self.seed), "h.yaml": write(size + 1, self.seed)}
                for size in (20, 200, 2000)
            ]
            for command in [
                "check g.yaml",
                "simulate g.yaml",
                "visualize g.yaml --format svg",
                "diff g.yaml g.yaml",
            ]:
                yield [
                    f"`{command.split()[0]}`, {name}",
                    "20 nodes",
                    *(f"{self.median(files, f'starpath {command}'):.0f} ms" for files in graphs),
                ]
        run = "starpath run g.yaml -q --max-visits 9999"
        rings = [workloads.ring(laps) for laps in (10, 100, 1000)]
        for work, size, inputs, commands in [
            ("`run`, a loop", "1,000 steps", rings, [run]),
            ("`replay`", "1,000 steps", rings, [run, "starpath replay {id}"]),
            ("`inspect --step`", "1,000 steps", rings, [run, "starpath inspect {id} --step 999"]),
            (
                "`run`, one parallel round",
                "20 nodes",
                [{"g.yaml": workloads.fan(width)} for width in (20, 200, 2000)],
                [run],
            ),
            ("`run`, nested subgraphs", "3 levels", [workloads.nest(depth) for depth in (3, 30)], [run]),
            (
                "`run`, a large state",
                "100 kB",
                [rings[0] | {"load": "x" * 10**power} for power in (5, 6, 7)],
                [f"{run} --no-summary --arg load=@load"],
            ),
        ]:
            yield [work, size, *(f"{self.median(files, *commands):.0f} ms" for files in inputs)]


def compare(work: str, ours: float, theirs: float, unit: str, peer: str) -> Row:
    return [work, f"{ours:,.1f} {unit}", f"{theirs:,.0f} {unit} ({peer})", f"{theirs / ours:,.0f}x"]
