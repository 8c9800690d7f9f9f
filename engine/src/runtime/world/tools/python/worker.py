"""Runs a graph's Python for starpath.

A request is one line of JSON on stdin: `{"id", "method", "arguments"}`, or `{"cancel": id}`.
Its answer is one line on stdout: `{"id", "value"}` or `{"id", "error"}`.
"""

from __future__ import annotations

import asyncio
import contextlib
import dataclasses
import enum
import functools
import importlib
import importlib.util
import inspect
import json
import os
import sys
import threading
import traceback
from collections.abc import Mapping
from pathlib import Path
from types import SimpleNamespace
from typing import Any, TextIO

Json = dict[str, Any]

KINDS = {
    "ml": "stargraph.nodes.ml:MLNode",
    "broker": "stargraph.nodes.nautilus.broker_node:BrokerNode",
}

# The extra of Stargraph that brings each optional module.
EXTRAS = {
    "stargraph": "",
    "duckdb": "[tools]",
    "lancedb": "[stores]",
    "onnxruntime": "[ml]",
    "sklearn": "[ml]",
    "xgboost": "[ml]",
}


class RefusalError(Exception):
    """A fault that its message explains, with no traceback."""


def library(name: str) -> Any:
    return importlib.import_module(name)


async def settled(result: Any) -> Any:
    return await result if inspect.isawaitable(result) else result


def plain(value: Any) -> Any:
    """What stands for `value` in JSON, which has no form of its own for it."""
    if hasattr(value, "model_dump"):
        return value.model_dump(mode="json")
    if dataclasses.is_dataclass(value):
        return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    if isinstance(value, enum.Enum):
        return value.value
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, (set, frozenset)):
        return sorted(value, key=repr)
    if isinstance(value, (bytes, bytearray)):
        return value.decode()
    if hasattr(value, "tolist"):
        return value.tolist()
    if "pydantic_core" in sys.modules:
        return library("pydantic_core").to_jsonable_python(value)
    raise TypeError(f"a {type(value).__name__} is not data")


@functools.cache
def adapter(model: Any, name: str) -> Any:
    return library("pydantic").TypeAdapter(model.model_fields[name].annotation)


def typed(model: Any, name: str, value: Any) -> Any:
    """The value as its field declares it, such as a nested model or a date, if it can be that."""
    with contextlib.suppress(Exception):
        return adapter(model, name).validate_python(value)
    with contextlib.suppress(Exception):
        return adapter(model, name).validate_json(value)
    return value


@functools.cache
def classless_state(names: tuple[str, ...]) -> Any:
    if importlib.util.find_spec("pydantic") is None:
        return SimpleNamespace
    return library("pydantic").create_model("State", **dict.fromkeys(names, (Any, None)))


@functools.cache
def stargraph_tools() -> Any:
    registry = library("stargraph.registry.tools").ToolRegistry()
    return library("stargraph.tools.builtin").seed_builtin_tools(registry)


def stargraph_tool(name: str) -> Any:
    tools = stargraph_tools()
    try:
        return tools.get_tool(name if "@" in name else f"{name}@1")
    except library("stargraph.errors").PluginLoadError:
        raise RefusalError(f"the installed Stargraph has no tool `{name}`") from None


def broker(*, is_needed: bool) -> Any:
    if is_needed:
        return library("stargraph.serve.lifecycle").broker_lifespan()
    return contextlib.AsyncExitStack()


class Methods:
    """What starpath can ask for. `roots` are the folders in which a graph finds modules."""

    def __init__(self) -> None:
        self._homes: dict[str, str] = {}
        self._classes: dict[tuple[str, ...], Any] = {}
        self._nodes: dict[str, Any] = {}

    def configure(self, url: str, model: str, key: str | None, timeout_s: float | None) -> None:
        if importlib.util.find_spec("dspy") is not None:
            dspy = library("dspy")
            options = {"api_base": url, "api_key": key or "none", "timeout": timeout_s}
            dspy.configure(lm=dspy.LM(f"openai/{model}", **options))

    def require(self, modules: list[str]) -> None:
        for module in modules:
            library(module)

    def load(self, node: Json) -> None:
        self._node(node)

    def first_state(self, state_class: str, roots: list[str], inputs: Json) -> Json:
        model = self._class(state_class, roots)
        if not hasattr(model, "model_fields"):
            return dict(vars(model(**inputs)))
        unknown = [name for name in inputs if name not in model.model_fields]
        if unknown and model.model_config.get("extra") != "allow":
            raise RefusalError(f"the state has no field `{unknown[0]}`")
        try:
            return dict(model(**{key: typed(model, key, value) for key, value in inputs.items()}))
        except library("pydantic").ValidationError as error:
            faults = (f"`{'.'.join(map(str, it['loc']))}`: {it['msg']}" for it in error.errors())
            raise RefusalError("; ".join(faults)) from None

    async def execute(self, node: Json, state_class: str | None, state: Json, context: Json) -> Any:
        if state_class is None:
            model = classless_state(tuple(state))
        else:
            model = self._class(state_class, node["roots"])
        if hasattr(model, "model_fields"):
            # As in Stargraph, a state's validators run once, at the start.
            values = {name: typed(model, name, value) for name, value in state.items()}
            given = model.model_construct(**values)
        else:
            given = model(**state)
        run = SimpleNamespace(**context, is_replay=False, capabilities=None, fathom=None)
        async with broker(is_needed=node["kind"] == "broker"):
            writes = await settled(self._node(node).execute(given, run))
        if writes is not None and not isinstance(writes, Mapping):
            raise RefusalError(f"`execute` must return a dict, not a {type(writes).__name__}")
        return writes or {}

    def describe(self, name: str) -> Json:
        spec = stargraph_tool(name).spec
        return {"name": name, "doc": spec.description, "schema": spec.input_schema}

    async def call(self, name: str, arguments: Json) -> Any:
        tool = stargraph_tool(name)
        validator = library("jsonschema").Draft202012Validator(tool.spec.input_schema)
        if fault := next(validator.iter_errors(arguments), None):
            raise RefusalError(f"the arguments of `{name}` do not fit: {fault.message}")
        async with broker(is_needed=name.startswith("nautilus.")):
            return await settled(tool(**arguments))

    async def search(self, path: str, table: str, query: str, count: int) -> list[Json]:
        # The embedder is the one with which Stargraph's own `rag` node opens such a store.
        embedder = library("stargraph.stores.embeddings").FakeEmbedder()
        kind = library("stargraph.stores.lancedb").LanceDBVectorStore
        hits = await kind(Path(path), embedder, table_name=table).search(text=query, k=count)
        return [{"id": hit.id, "text": str(hit.metadata.get("text", ""))} for hit in hits]

    def _node(self, node: Json) -> Any:
        """One instance for each node, which lasts as long as the run."""
        key, kind, config = json.dumps(node), node["kind"], node["config"]
        if key not in self._nodes:
            made = self._class(KINDS.get(kind) or kind, node["roots"])
            if not hasattr(made, "execute"):
                raise RefusalError(f"`{kind}` has no `execute` method")
            if schema := getattr(made, "config_model", None):
                config = {"config": schema.model_validate(config)}
            self._nodes[key] = made(**config)
        return self._nodes[key]

    def _class(self, reference: str, roots: list[str]) -> Any:
        key = (reference, *roots)
        if key not in self._classes:
            module, _, name = reference.partition(":")
            self._make_importable(module, roots)
            try:
                loaded = library(module)
            except ModuleNotFoundError as error:
                if error.name in EXTRAS or not f"{module}.".startswith(f"{error.name}."):
                    raise
                where = f"beside the graph, above it, or in {sys.executable}"
                raise RefusalError(f"there is no module `{module}` {where}") from None
            if not hasattr(loaded, name):
                raise RefusalError(f"`{module}` has no class `{name}`")
            self._classes[key] = getattr(loaded, name)
        return self._classes[key]

    def _make_importable(self, module: str, roots: list[str]) -> None:
        """Puts only the root that holds `module` on the path, so the others shadow nothing."""
        parts = module.split(".")
        files = (Path(*parts, "__init__.py"), Path(*parts).with_suffix(".py"))
        root = next((it for it in roots if any((it / file).is_file() for file in files)), None)
        if root is None or root.endswith("site-packages"):
            return
        if self._homes.setdefault(parts[0], root) != root:
            # Another graph's folder has a module of the same name.
            self._homes[parts[0]] = root
            for loaded in [name for name in sys.modules if name.split(".")[0] == parts[0]]:
                del sys.modules[loaded]
        sys.path[:] = [root, *(it for it in sys.path if it != root)]


def explain(error: BaseException) -> str:
    if isinstance(error, RefusalError):
        return str(error)
    missing = (error.name or "").split(".")[0] if isinstance(error, ModuleNotFoundError) else ""
    if missing in EXTRAS and importlib.util.find_spec(missing) is None:
        install = f"{sys.executable} -m pip install 'stargraph{EXTRAS[missing]}'"
        return f"it needs `{missing}`, which is not installed; run `{install}`"
    report = traceback.TracebackException.from_exception(error)
    machinery = ("<", os.path.dirname(importlib.__file__))
    report.stack[:] = [it for it in report.stack if not it.filename.startswith(machinery)]
    headline = "".join(report.format_exception_only()).strip()
    frames = "".join(report.stack.format()).rstrip()
    cause = f"\ncaused by {explain(error.__cause__)}" if error.__cause__ else ""
    return f"{headline}\n{frames}".rstrip() + cause


class Worker:
    def __init__(self, answers: TextIO) -> None:
        self._answers = answers
        self._methods = Methods()
        self._running: dict[int, asyncio.Task[None]] = {}

    async def serve(self, requests: TextIO) -> None:
        loop, closed = asyncio.get_running_loop(), asyncio.Event()

        def listen() -> None:
            for line in requests:
                loop.call_soon_threadsafe(self._take, json.loads(line))
            if self._running:
                # The run was stopped, and a node that blocks would not notice.
                os._exit(1)
            loop.call_soon_threadsafe(closed.set)

        threading.Thread(target=listen, daemon=True).start()
        await closed.wait()

    def _take(self, request: Json) -> None:
        if "cancel" not in request:
            self._running[request["id"]] = asyncio.ensure_future(self._answer(request))
        elif task := self._running.pop(request["cancel"], None):
            task.cancel()

    async def _answer(self, request: Json) -> None:
        try:
            method = getattr(self._methods, request["method"])
            value = await settled(method(**request["arguments"]))
            line = self._encode({"id": request["id"], "value": value})
        except BaseException as error:  # noqa: BLE001 - even `sys.exit` fails only its step
            line = self._encode({"id": request["id"], "error": explain(error)})
        self._running.pop(request["id"], None)
        print(line, file=self._answers, flush=True)

    @staticmethod
    def _encode(answer: Json) -> str:
        try:
            return json.dumps(answer, default=plain, allow_nan=False, ensure_ascii=False)
        except (TypeError, ValueError) as error:
            raise RefusalError(f"its result cannot be kept as JSON: {error}") from None


def main() -> None:
    # The protocol moves to other descriptors, so that nothing a node prints or reads is part of it.
    with (
        os.fdopen(os.dup(0), encoding="utf-8") as requests,
        os.fdopen(os.dup(1), "w", encoding="utf-8", errors="replace") as answers,
    ):
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        os.dup2(2, 1)
        asyncio.run(Worker(answers).serve(requests))


if __name__ == "__main__":
    main()
