"""LangGraph's best case: one node that loops. Prints the seconds taken, without the imports."""

import sys
import time
from typing import TypedDict

from langgraph.checkpoint.sqlite import SqliteSaver
from langgraph.graph import END, StateGraph


class Count(TypedDict):
    left: int


builder = StateGraph(Count)
builder.add_node("tick", lambda count: {"left": count["left"] - 1}).set_entry_point("tick")
builder.add_conditional_edges("tick", lambda count: "tick" if count["left"] else END)
with SqliteSaver.from_conn_string("checkpoints.sqlite") as checkpoints:
    steps, graph = int(sys.argv[1]), builder.compile(checkpointer=checkpoints)
    began = time.perf_counter()
    graph.invoke({"left": steps}, {"recursion_limit": steps + 1, "configurable": {"thread_id": "bench"}})
    print(time.perf_counter() - began)
