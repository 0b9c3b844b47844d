"""Real Chromium, and a site of one's own to embed the widget in."""

import shutil
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from playwright.sync_api import expect, sync_playwright

HOSTILE = """<img src=x onerror="window.ran=1"><script>window.ran=1</script><b id="planted">hi</b>"""
PATIENCE = 6_000  # ms
expect.set_options(timeout=PATIENCE)


@contextmanager
def chromium(*flags):
    program = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
    assert program, "These tests need Chromium on PATH."
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=flags)


@contextmanager
def tab(browser, **options):
    """A page of its own, which must neither throw nor break its security policy."""
    with browser.new_context(**{"viewport": {"width": 1440, "height": 900}, **options}) as context:
        page, faults = context.new_page(), []
        page.set_default_timeout(PATIENCE)
        page.on("pageerror", lambda error: faults.append(error.stack or error.message))
        page.on("console", lambda line: "Content Security Policy" in line.text and faults.append(line.text))
        yield page
        assert faults == []


def send(page, text):
    box = page.get_by_role("textbox", name="Message")
    box.fill(text)
    box.press("Enter")


def talk(page, *lines):
    """Say each line in the studio, and wait until it is shown as a turn."""
    turns = page.get_by_role("option")
    for line in lines:
        expect(page.get_by_role("textbox", name="Message")).to_be_visible()
        before = turns.count()
        send(page, line)
        expect(page.locator(".inspector h2")).to_have_text(f"Turn {before}")
        expect(page.locator(".expected p")).to_have_count(0)


class Website(ThreadingHTTPServer):
    """Serves `html` with `headers` at every path."""

    daemon_threads = True

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Page)
        self.origin, self.html, self.headers = f"http://localhost:{self.server_port}", "", {}
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def __exit__(self, *error):
        self.shutdown()
        self.server_close()


class _Page(BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(200)
        for name, value in {"Content-Type": "text/html; charset=utf-8", **self.server.headers}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(self.server.html.encode())

    def log_message(self, *arguments):
        pass
