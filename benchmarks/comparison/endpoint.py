"""An OpenAI-compatible endpoint on loopback that counts calls and tokens. It is scripted, or relays a real model."""

import json
import secrets
import sys
import threading
import time
import urllib.request
from contextlib import suppress
from functools import cache
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple

from huggingface_hub import hf_hub_download
from tokenizers import Tokenizer

from .perfect_model import answer, compact

TOKENIZER = Tokenizer.from_file(hf_hub_download("HuggingFaceTB/SmolLM2-360M-Instruct", "tokenizer.json")).compile()
LONGEST_ANSWER = 120  # tokens, so that a weak model cannot ramble


class Scripted(NamedTuple):
    """The perfect model, with its delays in seconds."""

    per_call: float = 0
    per_token: float = 0

    def ready_for(self, system, request):
        return self

    def chunks(self, request):
        started, message = time.monotonic(), answer(request)
        tool = message.get("tool")
        if tool:
            opening = {"index": 0, "id": f"call_{secrets.token_hex(4)}", "type": "function"}
            deltas = [{"tool_calls": [{**opening, "function": {**tool, "arguments": ""}}]}]
            deltas += [{"tool_calls": [{"index": 0, "function": {"arguments": p}}]} for p in pieces(tool["arguments"])]
        else:
            deltas = [{"content": piece} for piece in pieces(message["content"])]
        for number, delta in enumerate(deltas, 1):
            time.sleep(max(0, started + self.per_call + number * self.per_token - time.monotonic()))
            yield chunk({"role": "assistant", **delta} if number == 1 else delta)
        yield chunk({}, "tool_calls" if tool else "stop")


class Real(NamedTuple):
    url: str
    name: str
    tag: str = ""

    def ready_for(self, system, request):
        """The server's prompt cache gets the system's instructions. A tag keeps it from using another's turns."""
        tagged = self._replace(tag=f"[{system.key}] ")
        if request:
            list(tagged.chunks(request, most_tokens=1))
        return tagged

    def chunks(self, request, most_tokens=LONGEST_ANSWER):
        first, *rest = request["messages"]
        messages = [{**first, "content": self.tag + first["content"]}, *rest]
        body = {**request, "messages": messages, "model": self.name, "temperature": 0, "max_tokens": most_tokens}
        post = urllib.request.Request(
            f"{self.url.rstrip('/')}/chat/completions", json.dumps(body).encode(), {"Content-Type": "application/json"}
        )
        with urllib.request.urlopen(post) as events:
            yield from (json.loads(event[5:]) for event in events if event.startswith(b"data: {"))


def chunk(delta, finish_reason=None):
    choice = {"index": 0, "delta": delta, "finish_reason": finish_reason}
    return {"id": "chat", "object": "chat.completion.chunk", "created": 0, "model": "scripted", "choices": [choice]}


@cache
def pieces(text):
    return [TOKENIZER.decode([id]) for id in TOKENIZER.encode(text).ids]


def text_of(message):
    """A message's or a delta's words and tool calls."""
    functions = [call["function"] for call in message.get("tool_calls") or ()]
    return (message.get("content") or "") + "".join(f.get("name", "") + f.get("arguments", "") for f in functions)


def prompt_tokens(request):
    """The messages, the tools and the answer's schema, with nothing for a server's own template."""
    described = [tool["function"] for tool in request.get("tools") or ()]
    described += [request["response_format"]["json_schema"]["schema"]] if "response_format" in request else []
    return sum(len(pieces(text)) for text in (*map(text_of, request["messages"]), *map(compact, described)))


class Endpoint(ThreadingHTTPServer):
    def __init__(self, model):
        super().__init__(("127.0.0.1", 0), Handler)
        self.model, self.calls, self.tokens = model, 0, 0
        self.first_request = self.error = None
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        threading.Thread(target=self.serve_forever, args=[0.05], daemon=True).start()

    def handle_error(self, request, address):
        self.error = sys.exception()

    def __exit__(self, *error):
        self.shutdown()
        self.server_close()
        if self.error:  # A system may carry on without its model, and its figures would then be false.
            raise RuntimeError("The model endpoint failed.") from self.error


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self):
        with suppress(ConnectionError):  # A client may stop reading once it has what it needs.
            super().handle()

    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.first_request = self.server.first_request or request
        self.server.calls += 1
        self.server.tokens += prompt_tokens(request)
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.send_header("Transfer-Encoding", "chunked")
        self.end_headers()
        for event in self.server.model.chunks(request):
            self.server.tokens += any(text_of(choice["delta"]) for choice in event["choices"])
            self.send(f"data: {json.dumps(event)}\n\n")
        self.send("data: [DONE]\n\n")
        self.send("")

    def send(self, text):
        self.wfile.write(f"{len(text):x}\r\n{text}\r\n".encode())

    def log_message(self, *line):
        pass
