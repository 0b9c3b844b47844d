"""Mistakes in a graph say how to fix them, and answers load from the files that businesses keep."""

import datetime as dt
import re

import pytest

import cuecard
from cuecard import Agent, Ask, Call, Done, Fact, Form, Graph, GraphError, Route, job_key
from cuecard.models import EncoderError, MiniLM


class Age(Form):
    age: int = Ask("How old?")


class AgeAsText(Form):
    age: str = Ask("How old?")


class AgeAsFact(Form):
    age: int = Fact()


class Moment(Form):
    at: dt.datetime = Ask("When?")


class Misspelt(Form):
    at: dt.time = Ask("When?", hour="08:00-18:00")


def unknown_target(graph):
    graph.node(name="first", start=True, to=["secnod"])(lambda: Done())
    graph.node(name="second")(lambda: Done())


def undeclared_target(graph):
    @graph.node(start=True)
    def first():
        return Route("second")

    graph.node(name="second")(lambda: Done())


def unreachable(graph):
    graph.node(name="first", start=True)(lambda: Done())
    graph.node(name="island")(lambda: Done())


def async_node(graph):
    @graph.node(start=True)
    async def first():
        return Done()


def two_forms(other):
    def build(graph):
        @graph.node(start=True, to=["second"])
        def first(form: Age):
            return Route("second")

        @graph.node
        def second(form: other):
            return Done()

    return build


def write_outside_commit(graph):
    @graph.task(writes=True)
    async def save() -> None: ...

    @graph.node(start=True)
    def first(call: Call):
        call.run(save())
        return Done()


def dropped_job(graph):
    @graph.task(writes=True)
    async def save() -> None: ...

    @graph.node(start=True)
    def first():
        save()
        return Done()


def unknown_again(graph):
    @graph.node(start=True, to=["first"])
    def first(form: Age):
        return Route("first", again="aeg")


@pytest.mark.parametrize(
    ("build", "advice"),
    [
        (unknown_target, "Did you mean 'second'?"),
        (undeclared_target, "Add to=['second']"),
        (unreachable, "No path leads to the node island"),
        (async_node, "move the I/O to a @graph.task"),
        (two_forms(AgeAsText), "two types, in Age and AgeAsText"),
        (two_forms(AgeAsFact), "Fact() in only one"),
        (two_forms(Moment), "When for a date with a time"),
        (two_forms(Misspelt), "it takes hours"),
        (write_outside_commit, "Use call.commit(save(...), confirm=...)"),
        (dropped_job, "Pass it to call.commit"),
        (unknown_again, "Did you mean 'age'?"),
        (lambda graph: None, "start=True or intent="),
        (lambda graph: graph.task(lambda: 1), "must be `async def`"),
        (lambda graph: graph.node(start=True)(lambda form: Done()), "Annotate `form`"),
        (lambda graph: Graph("x", timezone="Eastern"), "IANA name"),
        (lambda graph: Graph("x", lines={"godbye": ""}), "Did you mean 'goodbye'?"),
        (lambda graph: job_key(), "only inside a running task"),
    ],
)
def test_a_mistake_says_how_to_fix_it(build, advice):
    graph = Graph("Test")
    with pytest.raises(GraphError, match=re.escape(advice)):
        build(graph)
        Agent(graph, store="memory")


def test_a_write_that_the_source_check_cannot_see_still_does_not_run(chat, caplog):
    graph, saved = Graph("Test"), []

    @graph.task(writes=True)
    async def save() -> None:
        saved.append(True)

    graph.node(name="first", start=True)(lambda call: [call.run(job) for job in [save()]])
    chat(graph)
    assert not saved and "Use call.commit" in caplog.text


def test_a_missing_encoder_says_what_to_do(tmp_path):
    with pytest.raises(EncoderError, match=r"Copy tokenizer\.json and onnx/model_quantized\.onnx"):
        MiniLM(tmp_path)


def test_the_exports_are_pinned():
    assert sorted(name for name in cuecard.__all__ if getattr(cuecard, name)) == sorted(
        """
        END MCP Action Agent Ask Call Chat Conversation Cue Done Fact Form Graph GraphError Hooks InputError
        Interrupt JobFailed Prompt Reply Route Transfer Unavailable job_key
        """.split()
    )


ANSWERS = {"Where do I park?": "Behind the café, for free.", "When are you open?": "From 8 to 6."}
FILES = {
    "headings.md": (
        "# FAQ\nWelcome.\n\n## Visiting\n### Where do I park?\nBehind the **café**,\nfor free.\n\n### When are you "
        "open? ##\nFrom [8 to 6](hours.html).\n"
    ),
    "bold.md": (
        "---\ntitle: FAQ\n---\n1. **Where do I park?** Behind the café, for free.\n2. **When are you open?**\n   From "
        "8 to 6."
    ),
    "labels.txt": (
        "Q: Where do I park?\r\nA: Behind the café, for free.\r\n\r\nQ: When are you open?\r\nA: From 8 to 6.\r\n"
    ),
    "table.md": (
        "# FAQ\n| Question | Answer |\n|:--|--|\n| Where do I park? | Behind the café, for free. |\n| When are you "
        "open? | From 8 to 6. |"
    ),
    "plain.csv": 'question,answer\nWhere do I park?,"Behind the café, for free."\nWhen are you open?,From 8 to 6.\n',
    "excel.CSV": (
        "\ufeffOur FAQ;;\r\n;;\r\nID; Answer ;QUESTION\r\n1;Behind the café, for free.;Where do I "
        "park?\r\n;;\r\n2;From 8 to 6.;When are you open?\r\n"
    ),
    "from-a-site.csv": 'q,a\n<b>Where do I park?</b>,"Behind the <i>caf&eacute;</i>, for free."\n'
    "When are you open?,From 8 to 6.",
    "headless.tsv": "Where do I park?\tBehind the café, for free.\nWhen are you open?\tFrom 8 to 6.\n",
}


@pytest.mark.parametrize("name", FILES)
def test_answers_load_however_they_were_saved(tmp_path, name):
    (tmp_path / name).write_bytes(FILES[name].encode())
    assert Graph("Test", answers=tmp_path / name).answers == ANSWERS


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.csv", b"question,answer\nWhere?,Here, or there\n", "Put quotes around"),
        ("a.csv", b"question,answer\nWhere?,Here\nWhere?,There\n", "two different answers"),
        ("a.csv", b"x,y,z\n1,2,3\n", "which columns"),
        ("a.md", b"## Where?\n## When?\nNow.", "'Where?' has no answer"),
        ("a.xlsx", b"PK", "Save the file as"),
    ],
)
def test_an_answers_file_that_is_unclear_names_the_cause(tmp_path, name, content, cause):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(GraphError, match=re.escape(cause)):
        Graph("Test", answers=tmp_path / name)
