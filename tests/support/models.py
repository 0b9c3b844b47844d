"""A scripted model, in process or behind a real HTTP server."""

import asyncio
import json
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


def extraction(*values, intent="", next="", suggestions=(), reply=""):
    """Each value is (field, quote) or (field, quote, plain)."""
    listed = [{"field": field, "quote": quote, "plain": (rest or [quote])[0]} for field, quote, *rest in values]
    return json.dumps({"values": listed, "intent": intent, "next": next, "suggestions": suggestions, "reply": reply})


class Scripted:
    """Gives its answers in order, and the last one from then on. A number is a delay, and an exception is raised."""

    def __init__(self, *answers):
        self.answers, self.prompts = list(answers), []

    async def stream(self, prompt):
        self.prompts.append(prompt)
        answer = self.answers.pop(0) if len(self.answers) > 1 else self.answers[0]
        if isinstance(answer, Exception):
            raise answer
        if isinstance(answer, int | float):
            await asyncio.sleep(answer)
            return
        for start in range(0, len(answer), 7):
            yield answer[start : start + 7]


def tool_call(name, **arguments):
    function = {"name": name, "arguments": json.dumps(arguments)}
    return {"tool_calls": [{"id": f"call_{time.monotonic_ns()}", "type": "function", "function": function}]}


class ModelServer(ThreadingHTTPServer):
    """Speaks OpenAI's chat completions and Anthropic's messages. A scripted answer is text, a message or a status."""

    daemon_threads = True

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.answers, self.requests, self.headers = [], [], []
        self.origin = f"http://127.0.0.1:{self.server_port}"
        self.url = f"{self.origin}/v1"
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def handle_error(self, request, address):
        """A client that has read enough hangs up, which is no error."""


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append(request)
        self.server.headers.append(self.headers)
        answers = self.server.answers
        answer = answers.pop(0) if len(answers) > 1 else answers[0]
        answer = answer(request) if callable(answer) else answer
        if isinstance(answer, int):
            self.send_error(answer)
            return
        message = {"role": "assistant", **({"content": answer} if isinstance(answer, str) else answer)}
        finish = message.pop("finish", "tool_calls" if "tool_calls" in message else "stop")
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream" if request.get("stream") else "application/json")
        self.end_headers()
        head = {"id": "c", "created": 1, "model": request["model"]}
        usage = {"prompt_tokens": 100, "completion_tokens": 20, "total_tokens": 120}
        if "/messages" in self.path:
            self._anthropic(request["model"], answer)
        elif request.get("stream"):
            for choices in ([{"index": 0, "delta": message}], [{"index": 0, "delta": {}, "finish_reason": finish}], []):
                self._event(
                    {**head, "object": "chat.completion.chunk", "choices": choices, "usage": None if choices else usage}
                )
            self.wfile.write(b"data: [DONE]\n\n")
        else:
            choices = [{"index": 0, "message": message, "finish_reason": finish}]
            self.wfile.write(
                json.dumps({**head, "object": "chat.completion", "choices": choices, "usage": usage}).encode()
            )

    def _anthropic(self, model, text):
        usage = {"input_tokens": 100, "output_tokens": 20}
        message = {"id": "m", "type": "message", "role": "assistant", "model": model, "content": [], "usage": usage}
        for event in (
            {"type": "message_start", "message": message},
            {"type": "content_block_start", "index": 0, "content_block": {"type": "text", "text": ""}},
            {"type": "content_block_delta", "index": 0, "delta": {"type": "text_delta", "text": text}},
            {"type": "content_block_stop", "index": 0},
            {"type": "message_delta", "delta": {"stop_reason": "end_turn"}, "usage": usage},
            {"type": "message_stop"},
        ):
            self._event(event, f"event: {event['type']}\n")

    def _event(self, data, name=""):
        self.wfile.write(f"{name}data: {json.dumps(data)}\n\n".encode())

    def log_message(self, *arguments):
        pass
