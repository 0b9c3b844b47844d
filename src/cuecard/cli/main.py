"""Arguments, and errors in plain words."""

import argparse
import io
import logging
import os
import sys
from pathlib import Path

from cuecard import GraphError
from cuecard.engine.checkpoint import CheckpointError
from cuecard.models import EncoderError, ModelError
from cuecard.stores import StoreError
from cuecard.understanding.reader import InputError

from . import authoring, back_office, serving, studio, talking, voice
from .options import Commands


def main(arguments: list[str] | None = None) -> int:
    options = _parser().parse_args(arguments)
    place = str(options.store or "memory").removeprefix("sqlite:///")
    if not (options.creates or place == "memory" or "://" in place or Path(place).expanduser().exists()):
        print(f"cuecard: There is no store {place}.", file=sys.stderr)
        return 1
    for stream in (sys.stdin, sys.stdout):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="replace")
    logging.basicConfig(format="%(name)s: %(message)s")
    try:
        return options.run(options) or 0
    except (GraphError, InputError, StoreError, CheckpointError, EncoderError, ModelError) as error:
        print(f"cuecard: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="cuecard", description="Voice and chat agents that get a task done.")
    commands = Commands(parser)
    add = commands.add

    chat = add("chat", talking.chat, models=True, creates=True)
    chat.add_argument("--jsonl", action="store_true", help='read {"text": ...} lines and write one JSON reply for each')
    chat.add_argument("--caller", metavar="PHONE", help="the number that the call comes from")
    chat.add_argument("--id", help="the conversation's id; a known one resumes")
    chat.add_argument(
        "--show", action="append", default=[], choices=("state", "card", "timings"), help="show this after each reply"
    )

    serving.register(commands)
    voice.register(commands)
    authoring.register(commands)
    studio.register(commands)

    add("understand", talking.understand, store=False, models=True)

    evaluate = add("eval", talking.evaluate, store=False, models=True)
    evaluate.add_argument("cases", metavar="CASES", type=Path, help="a file with one labelled JSON case a line")
    evaluate.add_argument("--min-f1", type=float, default=0, metavar="F1", help="exit with 1 below this score")

    add("history", back_office.history).add_argument("id", metavar="ID")

    fork = add("fork", back_office.fork)
    fork.add_argument("id", metavar="ID")
    fork.add_argument("at", metavar="CHECKPOINT", type=int)
    fork.add_argument(
        "--set", action="append", default=[], metavar="FIELD=VALUE", help="change a value, given as JSON or plain text"
    )
    fork.add_argument("--as", dest="new_id", metavar="ID", help="the new conversation's id")
    fork.add_argument("--writes", action="store_true", help="let it make real writes that the original did not")

    add("pending", back_office.pending)

    signal = add("signal", back_office.signal, models=True)
    signal.add_argument("id", metavar="ID")
    signal.add_argument("name", metavar="NAME")
    signal.add_argument("value", metavar="VALUE", help="JSON or plain text")
    signal.add_argument("--wait-id", help="from `cuecard pending`; refuses if the request has changed since")

    settle = add("settle", back_office.settle)
    settle.add_argument("key", metavar="KEY")
    settle.add_argument("outcome", choices=("done", "not-done"))
    return parser
