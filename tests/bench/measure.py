"""Prints the tables of docs/performance.md."""

import argparse
from collections.abc import Iterator
from pathlib import Path

import editor
import server
from commands import Bench, Row


def print_table(rows: Iterator[Row]) -> None:
    head = next(rows)
    for row in (head, ["---"] * len(head)):
        print("|", " | ".join(row), "|")
    for row in rows:
        print("|", " | ".join(row + [""] * (len(head) - len(row))), "|", flush=True)
    print()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--starpath", type=Path, required=True)
    parser.add_argument("--peers", type=Path, required=True, help="the folder that `run` installs them in")
    parser.add_argument("--only", choices=["commands", "editor", "server", "growth", "requests"])
    parser.add_argument("--rounds", type=int, default=5, help="runs of each command; the median counts")
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    starpath, peers = options.starpath.resolve(), options.peers.resolve()
    bench = Bench(starpath, peers, options.rounds, options.seed)
    tables = {
        "commands": bench.beside_peers(),
        "editor": editor.beside_peer(starpath, peers, options.seed),
        "server": server.beside_peer(starpath, peers),
        "growth": bench.growth(),
        "requests": editor.growth(starpath, options.seed),
    }
    for name, rows in tables.items():
        if options.only in (None, name):
            print_table(rows)


if __name__ == "__main__":
    main()
