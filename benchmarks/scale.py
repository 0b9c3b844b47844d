"""Whether a turn or a load grows with the graph or with the conversation, through each way in.

A load runs from nothing to the first reply of a stored conversation. A turn is the mean of one order's ten.
Each is the quickest wall time of several tries, which the cases take in turn so that a busy machine slows them alike.
"""

import gc
import itertools
import json
import subprocess
import tempfile
import time
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path

from common import finish

from cuecard import Chat
from cuecard.cli.loading import load_graph
from cuecard.kinds.language.lexicon import lexicon
from cuecard.models.minilm import default_encoder

from support.postgres import Postgres
from support.practice import MONDAY
from support.served import Process, receive
from support.shell import COMMAND

SMALL, MIDDLE, LARGE = 10, 100, 500  # nodes
EARLY, LATE = 10, 1000  # turns
LOADS, ORDERS, BAR = 3, 8, 1.5
ORDER = [
    *("I'd like to order a lamp", "large", "where do I park?", "two", "actually small", "yes"),
    *("Tuesday at 3", "Maria Lopez", "make it Friday", "yes"),
]
SHARED = """
from typing import Literal
from cuecard import Ask, Call, Done, Form, Graph, Interrupt, Route
from cuecard.kinds import Name, When

graph = Graph("Shop", answers={"Where do I park?": "Behind the shop."})

class Wrapping(Form):
    wrapped: bool = Ask("Shall I wrap it?")

@graph.task
async def can_deliver(when: When) -> bool:
    return True

@graph.task(writes=True)
async def send(name: str, when: When) -> None: ...
"""
TASK = """
class Item{n}(Form):
    size: Literal["small", "large"] = Ask("What size of {thing}?")
    count: int = Ask("How many?")

class Delivery{n}(Form):
    when: When = Ask("When shall it come?", hours="08:00-18:00")
    name: Name = Ask("Who is it for?")

@graph.node(intent=["I'd like to order a {thing}", "Can you send me a {thing}?"], to=["item{n}", "advice0"])
def order{n}():
    return Route("item{n}")

@graph.node(to="wrap{n}")
def item{n}(item: Item{n}):
    return Route("wrap{n}")

@graph.node(to="deliver{n}")
def wrap{n}(wrapping: Wrapping):
    return Route("deliver{n}")

@graph.node(to="confirm{n}")
def deliver{n}(delivery: Delivery{n}, call: Call):
    return Route("confirm{n}") if call.run(can_deliver(delivery.when)) else Interrupt("Not then.", again="when")

@graph.node
def confirm{n}(delivery: Delivery{n}, call: Call):
    call.commit(send(delivery.name, delivery.when), confirm=f"{{delivery.name}}, {{delivery.when}}. Shall I send it?")
    return Done("It's ordered.")
"""
ADVICE = """
@graph.node(to="advice{after}")
def advice{n}(wrapping: Wrapping):
    return Route("advice{after}", again="wrapped")
"""


def write_graph(folder, nodes):
    """Half of the nodes are tasks of five. The rest are one long loop, which every task can reach."""
    things, loop = ["lamp", *sorted(lexicon().words)[::37]], nodes // 2
    parts = [TASK.format(n=n, thing=things[n]) for n in range(nodes // 10)]
    parts += [ADVICE.format(n=n, after=(n + 1) % loop) for n in range(loop)]
    (path := folder / f"shop_{nodes}.py").write_text(SHARED + "".join(parts))
    return path


@contextmanager
def library(path, store, id):
    with Chat(load_graph(str(path)), store=store, id=id, clock=lambda: MONDAY) as chat:
        yield lambda text: chat.turn(text).message


@contextmanager
def command_line(path, store, id):
    command = [*COMMAND, "chat", path, "--jsonl", "--store", store, "--id", id, "--now", MONDAY.isoformat()]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as chat:

        def say(text):
            print(json.dumps({"text": text}), file=chat.stdin, flush=True)
            return json.loads(chat.stdout.readline())["message"]

        chat.stdout.readline()
        yield say


@contextmanager
def served(path, store, id, *, socket):
    with Process("serve", path, "--port", 0, "--store", store, "--now", MONDAY.isoformat()) as server:
        server.start(id=id)
        if not socket:
            yield lambda text: server.turn(id, text)["message"]
            return
        with server.socket(f"/conversations/{id}/socket") as connection:
            yield (
                lambda text: connection.send(json.dumps({"text": text, "wait": True})) or receive(connection)["message"]
            )


def order(say):
    started, replies = time.perf_counter(), [say(text) for text in ORDER]
    assert "It's ordered." in replies[-1], replies
    return (time.perf_counter() - started) / len(ORDER)


def load(way_in, place):
    gc.collect()  # or this one may pay for the graphs of those before it
    started = time.perf_counter()
    with way_in(*place):
        return time.perf_counter() - started


def quickest(timed, cases, tries):
    rounds = [{case: timed(one) for case, one in cases.items()} for _ in range(tries)]
    return {case: min(times[case] for times in rounds) for case in cases}


def measure(way_in, graphs, new_store):
    """Seconds for a load and for a turn, by nodes and by turn."""
    places = {(n, turn): (graphs[n], new_store(), "caller") for n in (SMALL, LARGE) for turn in (EARLY, LATE)}
    for (_, turn), place in places.items():
        with library(*place) as say:
            for _ in range(turn // len(ORDER)):
                order(say)
    loads = quickest(partial(load, way_in), places, LOADS)
    with ExitStack() as stack:
        talks = {case: stack.enter_context(way_in(*place)) for case, place in places.items()}
        return loads, quickest(order, talks, ORDERS)


def main(folder, postgres):
    graphs, files = {nodes: write_graph(folder, nodes) for nodes in (SMALL, MIDDLE, LARGE)}, itertools.count()
    ways = {
        "library": library,
        "chat --jsonl": command_line,
        "HTTP": partial(served, socket=False),
        "WebSocket": partial(served, socket=True),
        "PostgreSQL": library,
    }
    growth = {}
    print(f"{'nodes, turn':<20}", *(f"{f'{n}, {t:,}':>12}" for n in (SMALL, LARGE) for t in (EARLY, LATE)))
    for name, way_in in ways.items():
        new_store = postgres.new_database if name == "PostgreSQL" else lambda: folder / f"{next(files)}.db"
        loads, turns = measure(way_in, graphs, new_store)
        for what, times in {"load": loads, "turn": turns}.items():
            print(f"{f'{name}, {what}':<20}", *(f"{1000 * seconds:9.2f} ms" for seconds in times.values()))
        growth[f"a turn with the graph ({name})"] = max(turns[LARGE, at] / turns[SMALL, at] for at in (EARLY, LATE))
        growth[f"a turn with the talk ({name})"] = max(turns[n, LATE] / turns[n, EARLY] for n in (SMALL, LARGE))
        late, early = (loads[SMALL, at] + loads[LARGE, at] for at in (LATE, EARLY))
        growth[f"a load with the talk ({name})"] = late / early
    # A load must read each node and encode each example, so it may grow in step with the graph.
    loads = quickest(partial(load, library), {n: (graphs[n], "memory", "caller") for n in (MIDDLE, LARGE)}, ORDERS)
    middle, large = (seconds / nodes for nodes, seconds in loads.items())
    print(f"A load takes {1000 * middle:.2f} ms a node at {MIDDLE} nodes, and {1000 * large:.2f} ms at {LARGE}.")
    return growth | {"a load, for each node": large / middle}


default_encoder()
with Postgres() as database, tempfile.TemporaryDirectory() as temporary:
    worst, times = max(main(Path(temporary), database).items(), key=lambda item: item[1])
finish(f"The most growth, to {LARGE} nodes or turn {LATE:,}, is {times:.2f} times: {worst} (bar: {BAR})", times <= BAR)
