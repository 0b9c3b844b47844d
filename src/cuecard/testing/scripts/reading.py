"""From a file to its scripts."""

import datetime as dt
import json
import re
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

from cuecard.graph.plan import suggest

from .script import (
    SUFFIX,
    UNITS,
    Caller,
    Expect,
    HangUp,
    Interrupts,
    Keypad,
    Script,
    ScriptError,
    Signal,
    Silence,
    Step,
    Stub,
    Wait,
)

_STRAIGHT = str.maketrans("“”„\u00a0", '""" ')
_AMOUNT = r"(\d+(?:\.\d+)?)\s*(ms|s|secs?|seconds?|m|mins?|minutes?|h|hrs?|hours?|d|days?)"
_STUB = re.compile(rf"(\S+)\s+(returns|fails|is\s+unavailable|runs)\b(.*?)(?:\safter\s+({_AMOUNT}))?", re.I | re.S)
_NOT_TEXT = "This is not UTF-8 text. Save the file again as plain UTF-8."
LONGEST_WAIT = 3650 * UNITS["d"]


def script_files(paths: list[Path]) -> list[Path]:
    """Files as they are, and the scripts anywhere in folders."""
    found: list[Path] = []
    for path in paths:
        if not path.exists():
            raise ScriptError(path, 0, "There is no such file or folder.")
        if path.suffix == ".py":
            raise ScriptError(path, 0, f"This is not a script. Give a {SUFFIX} file, or a folder that has some.")
        if not path.is_dir():
            found.append(path)
        for file in sorted(path.rglob(f"*{SUFFIX}")) if path.is_dir() else ():
            hidden = any(part.startswith(".") or part == "site-packages" for part in file.relative_to(path).parts)
            found += [file] * (file.is_file() and not hidden)
    return list(dict.fromkeys(found))


def read_scripts(path: Path) -> list[Script]:
    try:
        text = path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise ScriptError(path, 0, f"{error.strerror}.") from None
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise ScriptError(path, line, _NOT_TEXT) from None
    if "\0" in text:
        raise ScriptError(path, text.count("\n", 0, text.index("\0")) + 1, _NOT_TEXT)
    return parse_scripts(text, path) if text else []  # `cuecard check` leaves an empty file when it finds nothing.


def parse_scripts(text: str, path: Path | None = None) -> list[Script]:
    """What comes before the first `test:` is the beginning of every test."""
    scripts = [Script(path.stem if path else "script", [], path=path, line=1)]
    for number, key, value in _entries(text):
        try:
            if key == "test":
                name = _text(value)
                if twin := next((one for one in scripts[1:] if one.name == name), None):
                    raise ValueError(f"The test on line {twin.line} has this name too. Rename one.")
                scripts.append(replace(scripts[0], name=name, steps=list(scripts[0].steps), line=number))
            elif key in _SETTINGS:
                if not all(isinstance(step, Stub) for step in scripts[-1].steps):
                    raise ValueError(f"Put `{key}:` before the conversation begins.")
                scripts[-1] = replace(scripts[-1], **_SETTINGS[key](value))
            elif key in _STEPS:
                scripts[-1].steps.append(replace(_STEPS[key](value), line=number))
            else:
                known = ["test", *_SETTINGS, *_STEPS]
                if begun := [one for one in known if key.startswith(f"{one} ")]:
                    raise ValueError(f"Put a colon after `{begun[0]}`.")
                raise ValueError(f"A line cannot begin with {key[:30]!r}. {suggest(key, known)}")
        except ValueError as error:
            raise ScriptError(path, number, str(error)) from None
    if len(scripts) == 1 and not scripts[0].steps:
        raise ScriptError(path, 0, "It has no conversation. Add a line such as `caller: hello`.")
    return scripts[1:] or scripts


def _entries(text: str) -> list[tuple[int, str, str]]:
    """Each line's number, key and value. JSON may run on over the following lines."""
    entries: list[tuple[int, str, str]] = []
    for number, line in enumerate(re.split(r"\r\n?|\n", text), 1):
        line = line.strip().lstrip("\ufeff")
        key, _, value = line.partition(":")
        key = " ".join(key.lower().split())
        if not line or line.startswith("#"):
            continue
        if key not in (*_STEPS, *_SETTINGS, "test") and entries and _is_open(*entries[-1][1:]):
            entries[-1] = (*entries[-1][:2], f"{entries[-1][2]} {line}")
        else:
            entries.append((number, key, value.strip()))
    return entries


def _is_open(key: str, value: str) -> bool:
    bare = re.sub(r'"(?:[^"\\]|\\.)*"', "", value)
    return key in ("stub", "signal", "state", "commit") and sum(map(bare.count, "[{")) > sum(map(bare.count, "]}"))


def _text(value: str) -> str:
    if not value:
        raise ValueError('Nothing follows the colon. For empty text, write "".')
    try:
        return _json(value) if value[0] in '"“„”' else value
    except ValueError:
        return value  # as in: "Maria" is my name


def _json(value: str) -> Any:
    try:
        return json.loads(value)
    except ValueError:
        return json.loads(value.translate(_STRAIGHT))


def _value(value: str) -> Any:
    """JSON, or else plain text."""
    if not (value := value.strip()):
        raise ValueError("A value is missing. Write JSON or plain text, or null for none.")
    if value.lower() in ("true", "false", "null", "none"):
        return {"true": True, "false": False}.get(value.lower())
    try:
        return _json(value)
    except json.JSONDecodeError as error:
        if value[0] in '[{"“„':
            raise ValueError(f"This is not JSON: {error.msg}, at {value[error.pos :][:20] or 'its end'!r}.") from None
        return value


def _seconds(value: str) -> float:
    if not (match := re.fullmatch(_AMOUNT, value.lower())):
        raise ValueError(f"{value!r} is not a length of time. Write it as 500ms, 5s, 10m, 2h or 3d.")
    seconds = float(match[1]) * (0.001 if match[2] == "ms" else UNITS[match[2][0]])
    if seconds > LONGEST_WAIT:
        raise ValueError(f"{value} is over the limit of ten years.")
    return seconds


def _moment(value: str) -> dt.datetime:
    try:
        moment = dt.datetime.fromisoformat(_text(value))
    except ValueError:
        raise ValueError(f"{value!r} is not an ISO time such as 2027-01-04 09:00.") from None
    if not 1900 <= moment.year <= 2999:
        raise ValueError(f"The year {moment.year} is not between 1900 and 2999.")
    return moment


def _pair(key: str, value: str) -> tuple[str, Any]:
    name, equals, rest = value.partition("=")
    if not (equals and name.strip()):
        raise ValueError(f"Write `{key}: NAME = VALUE`.")
    return _text(name.strip()), _value(rest)


def _stub(value: str) -> Stub:
    match = _STUB.fullmatch(value)
    outcome: Any = match and " ".join(match[2].lower().split())
    if not match or (outcome != "returns" and match[3].strip()):
        raise ValueError("After `stub: TASK`, write `returns VALUE`, `fails`, `is unavailable` or `runs`.")
    result = _value(match[3]) if outcome == "returns" else None
    return Stub(match[1], outcome, result, _seconds(match[4]) if match[4] else 0)


def _state(value: str) -> Expect:
    name, wanted = _pair("state", value)
    return Expect("state", wanted, name)


def _commit(value: str) -> Expect:
    task, *rest = _text(value).split(maxsplit=1) or [""]
    arguments = _value(rest[0]) if rest else {}
    if not isinstance(arguments, dict):
        raise ValueError('Write `commit: TASK`, or with arguments, `commit: TASK {"name": "value"}`.')
    return Expect("commit", arguments, task)


def _count(value: str) -> Expect:
    if not value.isdecimal():
        raise ValueError(f"`commits:` needs a number, not {value!r}.")
    return Expect("commits", int(value))


def _ended(value: str) -> Expect:
    if (answer := {"": "yes", "true": "yes", "false": "no"}.get(value.lower(), value.lower())) not in ("yes", "no"):
        raise ValueError(f"`ended:` needs yes or no, not {value!r}.")
    return Expect("ended", answer)


def _alone(step: Step) -> Callable[[str], Step]:
    def read(value: str) -> Step:
        if value:
            raise ValueError(f"Nothing may follow `{step}`. To let time pass, write `wait: 10s`.")
        return step

    return read


def _interrupts(value: str) -> Interrupts:
    if not (match := re.fullmatch(r'(.+)\s+after\s+(["“„].*["”“])', value, re.I)):
        raise ValueError('Write `interrupts: WORDS after "the last words that the caller hears"`.')
    return Interrupts(_text(match[1].strip()), _text(match[2]))


def _keypad(value: str) -> Keypad:
    if not re.fullmatch(r"[0-9*#]+", keys := "".join(_text(value).split())):
        raise ValueError(f"A keypad has only 0 to 9, * and #, so it cannot type {value!r}.")
    return Keypad(keys)


def _expecting(key: str) -> Callable[[str], Step]:
    return lambda value: Expect(key, _text(value))


_SETTINGS: dict[str, Callable[[str], dict[str, Any]]] = {
    "graph": lambda value: {"graph": _text(value)},
    "now": lambda value: {"now": _moment(value)},
    "from": lambda value: {"caller": _text(value)},
    "model": lambda value: {"model": _text(value)},
}
_STEPS: dict[str, Callable[[str], Step]] = {
    "caller": lambda value: Caller(_text(value)),
    **{key: _expecting(key) for key in ("agent", "not said", "node", "asks", "transfer")},
    "state": _state,
    "commit": _commit,
    "commits": _count,
    "ended": _ended,
    "stub": _stub,
    "wait": lambda value: Wait(_seconds(value)),
    "signal": lambda value: Signal(*_pair("signal", value)),
    "interrupts": _interrupts,
    "keypad": _keypad,
    "silence": _alone(Silence()),
    "hang up": _alone(HangUp()),
}
