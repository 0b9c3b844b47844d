"""How long the studio keeps its user waiting, in Chromium, with a large graph, a long talk and a full store at once."""

import sqlite3
import tempfile
import time
from contextlib import closing
from pathlib import Path

from common import finish, row
from large_agent import graph

from cuecard import Chat

from support.browser import chromium, tab
from support.served import Process

TURNS, STORED, SAMPLES = 500, 100_000, 20
ACTION_BAR, VIEW_BAR = 200, 1000  # ms, for the medians
AGENT = Path(__file__).with_name("large_agent.py")

# From a click or a key until a frame with its result has been painted, by the page's own clock.
TIMED = """async ([act, done]) => {
  const $ = (selector) => document.querySelector(selector), all = (selector) => document.querySelectorAll(selector);
  const frame = () => new Promise(requestAnimationFrame), started = performance.now();
  eval(act);
  while (!eval(done)) {
    if (performance.now() - started > 30000) throw new Error(`Never true: ${done}`);
    await frame();
  }
  await frame();
  return (performance.now() - started) / 1000;
}"""


def fill(store):
    """Ten real conversations, copied in SQL with their history, and then the long one."""
    for length in range(10):
        with Chat(graph, store=store, id=f"short-{length}") as chat:
            for line in ["3"] * (length // 2) + ["blorp"] * (length % 2):
                chat.turn(line)
    with closing(sqlite3.connect(store)) as db, db:
        db.execute("CREATE TEMP TABLE copies (n)")
        db.executemany("INSERT INTO copies VALUES (?)", [[n] for n in range(1, STORED // 10)])
        for table, key in (("conversations", "id"), ("history", "conversation")):
            changed = {key: f"n || '-' || {key}", "started": "started - n"}
            columns = [changed.get(name, name) for _, name, *_ in db.execute(f"PRAGMA table_info({table})")]
            db.execute(f"INSERT INTO {table} SELECT {', '.join(columns)} FROM copies, {table}")
    with Chat(graph, store=store, id="long") as chat:
        for turn in range(TURNS):
            chat.turn(str(turn % 9 + 1))


def measure(page, url):
    def timed(act, done):
        return page.evaluate(TIMED, [act, done])

    def at_turn(number):
        return f"$('.inspector h2').textContent == 'Turn {number}'"

    def load():
        page.goto("about:blank")
        started = time.perf_counter()
        page.goto(f"{url}/studio/#talk?id=long")
        timed("", f"$('.current') && {at_turn(TURNS)}")
        return time.perf_counter() - started

    def view(address, shown):
        timed("location.hash = 'talk'", "!$('.page')")
        return timed(f"location.hash = '{address}'", f"$('{shown}')")

    def everything():
        view("insights", ".figure")
        return timed("$('.page .segments').lastChild.click()", f"$('.figure').textContent.includes('of {STORED:,}')")

    def save():
        seconds = timed("$('[title=\"Save as a test\"]').click()", "$('dialog pre')")
        timed("$('dialog').close()", "!$('dialog')")
        return seconds

    print(f"The first load, which lays the graph out, takes {load():.2f} s\n")
    views = {"load the page at the long conversation": [load() for _ in range(5)]}
    back = "$('[title=\"Previous turn\"]').click()"
    actions = {"step back": [timed(back, at_turn(TURNS - n)) for n in range(1, SAMPLES + 1)]}
    actions["zoom"] = [timed(f"$('[title=\"Zoom {way}\"]').click()", "true") for way in ["in", "out"] * 10]
    page.get_by_role("button", name="Speak as the caller").click()
    page.get_by_role("textbox", name="Message").wait_for()
    first = page.get_by_role("option").count()
    say = "$('.composer input').value = '4'; $('.composer form').requestSubmit()"
    actions["say a turn"] = [timed(say, at_turn(first + n)) for n in range(SAMPLES)]
    views["save it as a test"] = [save() for _ in range(5)]
    for label, address, shown in (
        ("list conversations", "conversations", ".listing"),
        ("filter them, with no match", "conversations?outcome=transferred", ".empty"),
        ("what is pending", "pending", ".empty"),
        ("insights over the last 1,000", "insights", ".figure"),
    ):
        views[label] = [view(address, shown) for _ in range(5)]
    views[f"insights over {STORED:,}"] = [everything() for _ in range(5)]
    return [max(row(label, seconds)[0] for label, seconds in group.items()) for group in (actions, views)]


with tempfile.TemporaryDirectory() as folder:
    fill(store := Path(folder, "store.db"))
    server = Process("studio", AGENT, "--port", 0, "--store", store)
    with server as api, chromium() as browser, tab(browser, bypass_csp=True) as page:
        action, view = measure(page, api.url)
finish(
    f"With {len(graph.nodes)} nodes, {TURNS} turns and {STORED:,} conversations, the slowest action takes "
    f"{action:.0f} ms (bar: {ACTION_BAR}) and the slowest view {view:.0f} ms (bar: {VIEW_BAR})",
    action < ACTION_BAR and view < VIEW_BAR,
)
