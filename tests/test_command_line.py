"""The `cuecard` command, as other programs and people use it."""

import json
import os
import pty
import subprocess
from pathlib import Path

import pytest

from cuecard.models.minilm import FILES

from support.shell import COMMAND, cuecard, replies, said

NOW = ["--now", "2027-01-04T09:00"]
KEYS = {"message", "next_field", "suggestions", "is_ready", "state", "node", "ended", "transfer", "model_calls"}


def test_jsonl_books_resumes_and_ends():
    first = replies(cuecard("chat", "dentist", "--jsonl", "--id", "c", *NOW, lines=said("a cleaning on Tuesday at 3")))
    assert all(reply.keys() == KEYS for reply in first)
    assert (first[1]["next_field"], first[1]["is_ready"], first[1]["node"]) == ("name", False, "schedule")
    assert first[1]["state"]["when"] == {"start": "2027-01-05T15:00:00-05:00", "end": "2027-01-05T15:00:00-05:00"}
    result = cuecard(
        "chat", "dentist", "--jsonl", "--id", "c", *NOW, lines=said("Tom Lee", "yes", "no thanks", "hello?")
    )
    opening, read_back, booked, goodbye, after = replies(result)
    assert opening["message"] == "Who is the appointment for?"
    assert (read_back["is_ready"], read_back["suggestions"]) == (True, ["Yes", "No"])
    assert booked["message"].startswith("You're booked.")
    assert (goodbye["ended"], after["ended"], result.returncode) == (True, True, 0)


def test_a_bad_line_gets_an_error_and_the_talk_goes_on(tmp_path):
    (tmp_path / "noisy.py").write_text("from cuecard.examples.pizza import graph\nprint('loading')\n")
    bad = ["not json", {"text": 5}, {"text": "a" * 3000}, "[" * 200_000]
    out = replies(cuecard("chat", tmp_path / "noisy.py", "--jsonl", lines=[*bad, "", '{"text": "large \\ud800"}']))
    assert ["error" in reply for reply in out] == [False, True, True, True, True, False]
    assert out[-1]["state"]["size"] == "large"


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["chat", "dentsit"], "or one of: dentist"),
        (["chat", "missing.py"], "no Python file"),
        (["chat", "json:loads"], "does not define"),
        (["chat", "loan", "--store", "mysql://host"], "no store for mysql://"),
        (["history", "loan", "nobody"], "no conversation 'nobody'"),
        (["pending", "loan", "--store", "typo.db"], "no store typo.db"),
    ],
)
def test_errors_are_one_plain_line(arguments, cause, tmp_path):
    result = cuecard(*arguments, cwd=tmp_path)
    assert result.returncode == 1 and cause in result.stderr and len(result.stderr.splitlines()) == 1


def test_understand():
    cases = [
        {"text": "a filling tomorrow at 3"},
        {"text": "Friday the 9th", "asked": ["when"]},
        {"text": "yes but whitening", "confirming": {"service": "filling"}},
        {"text": "hi", "asked": ["colour"]},
    ]
    request, unclear, changed, bad = replies(cuecard("understand", "cuecard.examples.dentist:graph", *NOW, lines=cases))
    assert (request["intent"], request["quotes"], request["settled"]) == (
        "book",
        {"service": "filling", "when": "tomorrow 3"},
        True,
    )
    assert len(unclear["unclear"]["when"]) == 2 and not unclear["values"]
    assert (changed["values"], changed["answer"]) == ({"service": "whitening"}, None)
    assert "no field 'colour'" in bad["error"]


def test_eval_scores_and_lists_the_misses(tmp_path):
    cases = [
        {"text": "a big one", "asked": ["size"], "want": {"size": ["large"]}},
        {"text": "ham and olives", "asked": ["toppings"], "want": {"toppings": ["olive", "ham"]}},
        {"text": "the family one", "asked": ["size"], "want": {"size": "large"}},
        {"text": "go ahead", "confirming": {"size": "small"}, "want_commit": True},
    ]
    (tmp_path / "cases.jsonl").write_text("\ufeff" + "\r\n\r\n".join(map(json.dumps, cases)))
    result = cuecard("eval", "pizza", tmp_path / "cases.jsonl", "--min-f1", "0.9")
    assert 'line 5: "the family one"\n    size: wanted "large", got null' in result.stdout
    assert "F1 0.857  precision 1.000  recall 0.750" in result.stdout and result.returncode == 1


def test_an_approval_and_a_fork_from_the_command_line():
    talk = said("60 grand over ten years", "200k", "Dana Fox", "dana@example.com", "yes")
    assert "underwriter" in replies(cuecard("chat", "loan", "--jsonl", "--id", "c", lines=talk))[-1]["message"]
    assert "c  waits for approval" in cuecard("pending", "loan").stdout
    assert cuecard("signal", "loan", "c", "approval", "true").returncode == 0
    assert replies(cuecard("chat", "loan", "--jsonl", "--id", "c"))[0]["message"].startswith("Good news")
    assert 'years: null -> 10 (parser, from "ten years")' in cuecard("history", "loan", "c").stdout
    assert cuecard("fork", "loan", "c", 2, "--set", "amount=$20,000", "--as", "copy").stdout == "copy\n"
    assert replies(cuecard("chat", "loan", "--jsonl", "--id", "copy"))[0]["state"]["amount"]["amount"] == "20000"


def test_the_terminal_shows_state_card_and_timings():
    lines = ["/state", "/timings", "a large \x1b[31m[bold]", "/card", "/quit"]
    shown = cuecard("chat", "pizza", lines=lines).stdout
    assert all(part in shown for part in ("Which toppings?", 'size = "large"', "understand ", "Agent asked:", "[bold]"))
    assert "\x1b" not in shown


@pytest.mark.parametrize(("files", "cause"), [((), "has no tokenizer.json"), (FILES, "is damaged")])
def test_the_terminal_greets_and_then_says_what_is_wrong_with_the_encoder(files, cause, tmp_path):
    for name in files:
        (tmp_path / Path(name).name).write_text("junk")
    result = cuecard("chat", "dentist", env={"CUECARD_ENCODER": str(tmp_path)})
    assert "agent  " in result.stdout and result.returncode == 1
    assert cause in result.stderr and len(result.stderr.splitlines()) == 1


def test_in_a_real_terminal_a_result_arrives_unprompted(tmp_path):
    (tmp_path / "slow.py").write_text(
        "import asyncio\nfrom cuecard import *\ngraph = Graph('Slow')\n"
        "@graph.task\nasync def look() -> str:\n    await asyncio.sleep(1)\n    return 'Found it.'\n"
        "@graph.node(start=True)\ndef go(call: Call):\n    return Route(END, say=call.run(look()))\n"
    )
    ours, theirs = pty.openpty()
    with subprocess.Popen(
        [*COMMAND, "chat", tmp_path / "slow.py"], stdin=theirs, stdout=theirs, stderr=theirs
    ) as process:
        assert process.wait(60) == 0
    shown = os.read(ours, 65536).decode()
    assert shown.index("One moment, please.") < shown.index("Found it.")
