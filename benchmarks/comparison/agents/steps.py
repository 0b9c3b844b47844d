"""The dialogue for frameworks that have no dialogue layer: one small extraction call, then a fixed line.

Each step reads a state and returns its changes. The state holds no transcript.
"""

import json

from .. import flow

# Every turn is stored before its reply, and survives the death of the process. These are Cuecard's own settings.
PRAGMAS = "PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL;"
START = {**dict.fromkeys(flow.FIELDS), "stage": "ask", "questions": [], "bye": False, "reply": flow.GREETING}
INSTRUCTIONS = (
    f"Extract from the caller's message. {flow.TODAY} Use null for what is not said. day: YYYY-MM-DD. time: HH:MM. "
    "yes: they accept the read-back. questions: what they ask about. bye: they are done."
)
PROPERTIES = {
    "city": {"enum": [*flow.CITIES, None]},
    "day": {"type": ["string", "null"]},
    "time": {"type": ["string", "null"]},
    "yes": {"type": "boolean"},
    "questions": {"type": "array", "items": {"enum": list(flow.SIDE_QUESTIONS)}, "maxItems": 3},
    "bye": {"type": "boolean"},
}
SCHEMA = {"type": "object", "properties": PROPERTIES, "required": list(PROPERTIES), "additionalProperties": False}


async def extract(client, asked, text):
    chunks = await client.chat.completions.create(
        model=flow.MODEL,
        messages=[
            {"role": "system", "content": INSTRUCTIONS},
            {"role": "user", "content": f'Agent: {asked}\nCaller: "{text}"'},
        ],
        response_format={"type": "json_schema", "json_schema": {"name": "heard", "strict": True, "schema": SCHEMA}},
        stream=True,
    )
    try:
        return json.loads("".join([choice.delta.content or "" async for chunk in chunks for choice in chunk.choices]))
    except json.JSONDecodeError:
        return {}


async def listen(state, client, text):
    """Take in the caller's words, and name the step that answers them in `stage`."""
    heard = await extract(client, state["reply"], text)
    changes = {field: heard[field] for field in flow.FIELDS if heard.get(field) not in (None, state[field])}
    if state["stage"] == "wrap_up":
        stage, changes = "wrap_up", {}
    elif flow.next_question({**_slot(state), **changes}):
        stage = "ask"
    else:
        stage = "book" if state["stage"] == "read_back" and heard.get("yes") and not changes else "read_back"
    return {**changes, "stage": stage, "questions": heard.get("questions", []), "bye": heard.get("bye", False)}


async def ask(state, calendar):
    return _say(state, flow.next_question(_slot(state)))


async def read_back(state, calendar):
    if await calendar.is_free(**_slot(state)):
        return _say(state, flow.read_back(**_slot(state)))
    return {**_say(state, flow.TAKEN), "stage": "ask", "time": None}


async def book(state, calendar):
    await calendar.book(**_slot(state))
    return {**_say(state, f"{flow.BOOKED} {flow.ANYTHING_ELSE}"), "stage": "wrap_up"}


async def wrap_up(state, calendar):
    return _say(state, flow.GOODBYE if state["bye"] else flow.ANYTHING_ELSE)


REPLIES = {step.__name__: step for step in (ask, read_back, book, wrap_up)}


def _slot(state):
    return {field: state[field] for field in flow.FIELDS}


def _say(state, line):
    return {"reply": flow.after_answers(state["questions"], line)}
