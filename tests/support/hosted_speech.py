"""OpenAI's transcription and speech endpoints, on loopback."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import numpy as np

TONE = (3000 * np.sin(np.arange(12_000) / 10)).astype(np.int16).tobytes()  # half a second at 24 kHz


class HostedSpeech(ThreadingHTTPServer):
    """It hears `transcript` in any audio, and says any text as a tone, unless the text holds what it `refuses`."""

    daemon_threads = True

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.transcript, self.refuses, self.heard, self.asked = "", None, [], []
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def __exit__(self, *error):
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body, server = self.rfile.read(int(self.headers["Content-Length"])), self.server
        if self.path.endswith("transcriptions"):
            server.heard.append(body)
            return self._send("application/json", json.dumps({"text": server.transcript}).encode())
        server.asked.append(request := json.loads(body))
        if server.refuses and server.refuses in request["input"]:
            return self.send_error(400)
        return self._send("audio/pcm", TONE)

    def _send(self, kind, body):
        self.send_response(200)
        self.send_header("Content-Type", kind)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *arguments):
        pass
