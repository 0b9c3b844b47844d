"""What a model that makes no mistakes would answer. It sees only the request, and the labels of the words in it."""

import json
import re

from . import flow
from .dialogues import BY_TEXT, labelled, values_of


def answer(request):
    """An assistant message, in the shape that the request asks for."""
    messages = request["messages"]
    lines = [line_in(message["content"]) for message in messages if message["role"] == "user"]
    schema = request.get("response_format", {}).get("json_schema", {}).get("schema")
    if not schema:
        return lead(messages, lines)
    fill = next(fill for key, fill in FILLERS.items() if key in schema["properties"])
    filled = fill(lines[-1], messages[-1]["content"])
    return {"content": compact({key: filled[key] for key in schema["properties"]})}


def compact(data):
    return json.dumps(data, separators=(",", ":"))


def line_in(content):
    """The caller's words are a whole message, or the longest quotation in it that has labels."""
    if content in BY_TEXT:
        return BY_TEXT[content]
    unescaped = content.replace('\\"', '"')
    return BY_TEXT.get(max((text for text in BY_TEXT if f'"{text}"' in unescaped), key=len, default=""), labelled(""))


def farewell(line):
    return flow.GOODBYE if "bye" in line.acts else flow.ANYTHING_ELSE


def lead(messages, lines):
    """Lead the call, with the tools `check_time` and `book`."""
    line, values = lines[-1], values_of(lines)
    calls = [call["function"] for message in messages for call in message.get("tool_calls") or ()]
    checked = [json.loads(call["arguments"]) for call in calls if call["name"] == "check_time"]
    since_caller = messages[max(at for at, message in enumerate(messages) if message["role"] == "user") :]
    used_tool = any(message["role"] == "tool" for message in since_caller)
    if any(call["name"] == "book" for call in calls):
        words = f"{flow.BOOKED} {flow.ANYTHING_ELSE}" if used_tool else farewell(line)
    elif question := flow.next_question(values):
        words = question
    elif checked[-1:] != [values]:
        return {"tool": {"name": "check_time", "arguments": compact(values)}}
    elif "yes" in line.acts and not used_tool:
        return {"tool": {"name": "book", "arguments": "{}"}}
    else:
        words = flow.read_back(**values)
    return {"content": flow.after_answers(line.topics, words)}


def extraction(line, prompt):
    values = {field: line.values.get(field) for field in flow.FIELDS}
    return {**values, "yes": "yes" in line.acts, "questions": line.topics, "bye": "bye" in line.acts}


def videosdk_response(line, prompt):
    known = dict(re.findall(r"^ +- (\w+): (.*)$", prompt, re.M))
    values, at_read_back = dict(line.values), not flow.next_question(known)
    if known.get("confirmed") == "True":
        words, values = farewell(line), {}
    elif at_read_back and (values or "yes" in line.acts):
        words, values["confirmed"] = "Okay.", not values
    else:
        words = flow.SHALL_I if at_read_back else flow.next_question(known | values) or "Let me check."
    extracted = [{"key": key, "value": value} for key, value in values.items()]
    return {"response_to_user": flow.after_answers(line.topics, words), "extracted_values": extracted}


def cuecard_reading(line, card):
    listed = dict(re.findall(r"^- ((?:start|question) \w+): (.*)$", card, re.M))
    asked = [flow.SIDE_QUESTIONS[topic][0] for topic in line.topics]
    intents = [act for act in line.acts if act in ("yes", "no")]
    intents += [name for name, about in listed.items() if about in asked]
    intents += [name for name in listed if name.startswith("start") and ("book" in line.acts or line.values)]
    intents += ["no"] * ("bye" in line.acts)
    values = [
        {"field": field, "quote": line.quotes[field], "plain": flow.spoken(field, value)}
        for field, value in line.values.items()
        if f"\n- {field}: " in card
    ]
    return {"values": values, "intent": next(iter(intents), ""), "next": "", "suggestions": [], "reply": ""}


FILLERS = {"questions": extraction, "extracted_values": videosdk_response, "intent": cuecard_reading}
