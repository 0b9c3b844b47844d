"""The API, against the real server."""

import json
import os
import signal
import sqlite3
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread

import pytest
from fastapi import FastAPI
from fastapi.testclient import TestClient
from websockets.exceptions import ConnectionClosed, InvalidStatus

from cuecard import Agent, Ask, InputError
from cuecard.channels.server import Limits, Server
from cuecard.examples import loan
from cuecard.kinds import Code, Name
from cuecard.stores import sqlite

from support.forms import form_graph
from support.practice import PARKING, TO_READ_BACK, practice
from support.served import KEY, Process, bearer, eventually, receive
from support.shell import cuecard

SITE = "https://clinic.example"
TO_UNDERWRITING = ["$60,000 over 5 years", "200000", "Tom Lee", "tom@example.com", "yes"]


def events(response):
    return (json.loads(line[5:]) for line in response.iter_lines() if line.startswith("data:"))


def test_a_booking_with_a_repeated_turn(serve, calendar, any_store):
    api = serve(store=any_store)
    opening = api.http.post("/conversations")
    assert (opening.status_code, opening.json()["message"]) == (201, "Elm Street Dental, how can I help?")
    path = f"/conversations/{(id := opening.json()['id'])}"
    assert api.turn(id, TO_READ_BACK)["suggestions"] == ["Yes", "No"]
    with ThreadPoolExecutor() as pool:
        replies = list(pool.map(lambda _: api.turn(id, "yes", id="m1"), range(4)))
    again = api.http.post(f"{path}/turns", json={"text": "yes"}, headers={"Idempotency-Key": "m1"}).json()
    assert replies == [again] * 4 and "You're booked." in again["message"] and len(calendar.attempts) == 1
    assert api.http.get(path).json()["state"]["name"] == "Maria Lopez"
    history = api.http.get(f"{path}/history").json()
    assert [one["heard"] for one in history if one["heard"]] == [TO_READ_BACK, "yes"]
    assert {"field": "service", "value": "cleaning", "before": None, "why": "parser", "quote": "cleaning"} in history[
        1
    ]["changes"]
    assert [(one["id"], one["outcome"]) for one in api.http.get("/conversations").json()] == [(id, "finished")]
    assert [api.http.delete(path).status_code, api.http.get(path).status_code] == [204, 404]
    assert api.http.post(f"{path}/turns", json={"text": "hi"}).status_code == 404


def test_a_slow_result_reaches_the_event_stream(serve, calendar):
    calendar.lookup_takes, api = 1, serve()
    id = api.start()
    with api.http.stream("GET", f"/conversations/{id}/events") as response:
        assert "Let me check" in api.turn(id, TO_READ_BACK)["message"]
        holding, result = next(stream := events(response)), next(stream)
        assert holding["prompted"] and not result["prompted"] and "Shall I book it?" in result["message"]
        api.turn(id, "goodbye")
        assert [one["ended"] for one in stream] == [True]


def test_a_client_that_lost_its_stream_catches_up(serve):
    api = serve()
    id = api.start("where do I park?", "I need a cleaning", "goodbye")
    with api.http.stream("GET", f"/conversations/{id}/events", headers={"Last-Event-ID": "0"}) as response:
        (missed,) = events(response)
    assert missed["message"].startswith(PARKING) and missed["ended"]
    assert api.http.get(f"/conversations/{id}/events?after={missed['number']}").status_code == 204


def test_a_socket_takes_turns_and_outlives_bad_ones(serve, calendar):
    calendar.write_takes, api = 0.8, serve()
    with api.socket(f"/conversations/{api.start(TO_READ_BACK)}/socket") as socket:
        for bad, cause in [
            ("{", "JSON object"),
            ('{"text": 1e999, "txt": ""}', "txt"),
            (json.dumps({"text": "a" * 2001}), "2000"),
        ]:
            socket.send(bad)
            assert cause in receive(socket)["error"]
        socket.send('{"text": "yes", "id": "1"}')
        holding = receive(socket)
        assert "You're booked." in receive(socket)["message"]
        socket.send('{"text": "yes", "id": "1"}')
        assert receive(socket) == holding and len(calendar.attempts) == 1
        socket.send("x" * 70_000)
        with pytest.raises(ConnectionClosed, match="1009"):
            receive(socket)


def test_only_the_operator_answers_a_wait(serve):
    api = serve(loan.graph, key=KEY)
    id = api.start(*TO_UNDERWRITING)
    token = api.http.post("/conversations", json={"id": id}).json()["token"]
    (wait,), path = api.http.get("/pending").json()["waits"], f"/conversations/{id}/signals/approval"
    with api.socket(f"/conversations/{id}/socket?token={token}", {}) as socket:
        assert api.stranger.post(path, json={"value": True}, headers=bearer(token)).status_code == 401
        assert api.http.post(path, json={"value": "perhaps"}).status_code == 422
        assert api.http.post(path, json={"value": True, "wait_id": "older"}).status_code == 409
        assert api.http.post(path, json={"value": True, "wait_id": wait["id"]}).status_code == 204
        assert "you're approved" in receive(socket)["message"]


def test_an_unknown_outcome_is_listed_and_settled(serve, calendar):
    calendar.write_error, api = OSError("reset"), serve(practice(calendar, idempotent=False))
    api.start(TO_READ_BACK, "yes")
    (doubt,) = api.http.get("/pending").json()["unsettled"]
    assert api.http.post(f"/commits/{doubt['key']}/outcome", json={"happened": True}).status_code == 204
    assert api.http.get("/pending").json() == {"waits": [], "unsettled": []}


def test_a_token_opens_one_conversation_and_nothing_else(serve):
    api = serve(key=KEY, origins=[SITE + "/"])
    started = api.stranger.post("/conversations", headers={"Origin": SITE})
    assert started.headers["access-control-allow-origin"] == SITE
    mine, theirs, headers = started.json()["id"], api.start(), bearer(started.json()["token"])
    reply = api.stranger.post(
        f"/conversations/{mine}/turns", json={"text": "I need a cleaning"}, headers=headers
    ).json()
    assert "verified" not in reply["state"] and "verified" in api.http.get(f"/conversations/{mine}").json()["state"]
    assert (
        api.stranger.get(f"/conversations/{mine}/transcript", headers=headers).json()[1]["heard"] == "I need a cleaning"
    )
    for method, path in [
        ("GET", f"/conversations/{theirs}"),
        ("GET", f"/conversations/{theirs}/events"),
        ("GET", "/conversations/unknown"),
        ("GET", f"/conversations/{mine}/history"),
        ("DELETE", f"/conversations/{mine}"),
        ("GET", "/conversations"),
        ("POST", "/conversations"),
        ("GET", "/pending"),
    ]:
        assert api.stranger.request(method, path, headers=headers).status_code == 401, path
    assert api.stranger.get(f"/conversations/{mine}?token={KEY}").status_code == 401
    with pytest.raises(InvalidStatus, match="401"):
        api.socket(f"/conversations/{theirs}/socket", headers)
    api.http.delete(f"/conversations/{mine}")
    assert api.stranger.get(f"/conversations/{api.start(id=mine)}", headers=headers).status_code == 401


@pytest.mark.parametrize("key", [KEY, None])
@pytest.mark.parametrize("claim", [{"caller": "+12125550123"}, {"id": "someone-elses"}])
def test_a_page_cannot_say_who_is_calling(serve, key, claim):
    api = serve(key=key, origins=[SITE])
    assert api.stranger.post("/conversations", json=claim, headers={"Origin": SITE}).status_code == 403
    assert api.http.post("/conversations", json=claim).status_code == 201


@pytest.mark.parametrize(
    "headers",
    [
        {"Origin": "https://elsewhere.example"},
        {"Origin": "null"},
        {"Origin": "http://localhost:1"},
        {"Host": "rebound.example", "Origin": "http://rebound.example"},
        {"Host": "127.0.0.1.example:8000"},
        {"X-Forwarded-For": "127.0.0.1"},
        {"Sec-Fetch-Site": "cross-site"},
    ],
)
def test_with_no_key_other_sites_and_tunnels_are_refused(serve, headers):
    api = serve()
    id = api.start()
    assert api.http.post("/conversations", headers=headers).status_code == 403
    assert api.http.get(f"/conversations/{id}/history", headers=headers).status_code == 403
    if "Host" not in headers:
        with pytest.raises(InvalidStatus, match="403"):
            api.socket(f"/conversations/{id}/socket", headers)
    assert api.http.post("/conversations", headers={"Origin": api.url}).status_code == 201


def test_it_mounts_in_another_app_and_is_local_there_too(calendar):
    server = Server(Agent(practice(calendar), store="memory"))
    app = FastAPI(lifespan=server.lifespan)
    app.mount("/agent", server.app)
    with TestClient(app, base_url="http://localhost", client=("127.0.0.1", 1)) as near:
        assert near.post("/agent/conversations").status_code == 201
        far = TestClient(app, base_url="http://localhost", client=("203.0.113.9", 1))
        assert "CUECARD_KEY" in far.post("/agent/conversations").json()["detail"]
    assert server.site.agent.closed


@pytest.mark.parametrize(
    ("options", "cause"),
    [({"key": "short"}, "16 or more"), ({"origins": ["*"]}, "if a key is set"), ({"public_url": SITE}, "CUECARD_KEY")],
)
def test_unsafe_settings_are_refused(calendar, options, cause):
    with pytest.raises(InputError, match=cause):
        Server(Agent(practice(calendar), store="memory"), **options)


def test_the_command_will_not_listen_to_others_without_a_key():
    result = cuecard("serve", "pizza", "--host", "0.0.0.0", "--store", "memory")
    assert result.returncode == 1 and "Set CUECARD_KEY" in result.stderr and "Traceback" not in result.stderr


def test_limits(serve):
    limits = Limits(turns_per_minute=2, starts_per_minute=1, open_conversations=3, connections=2, connections_each=1)
    api = serve(key=KEY, origins=["*"], limits=limits)
    first, second = api.start("hello", "hello"), api.start()
    refused = api.http.post(f"/conversations/{first}/turns", json={"text": "hello"})
    assert (refused.status_code, refused.headers["retry-after"]) == (429, "60")
    assert api.http.post(f"/conversations/{second}/turns", json={"text": "a" * 70_000}).status_code == 413
    third = api.stranger.post("/conversations").json()["id"]
    assert "one address" in api.stranger.post("/conversations").json()["detail"]
    assert "open conversations" in api.http.post("/conversations").json()["detail"]
    with api.socket(f"/conversations/{first}/socket"):
        assert "at once" in api.http.get(f"/conversations/{first}/events").json()["detail"]
        with api.socket(f"/conversations/{second}/socket"), pytest.raises(InvalidStatus, match="429"):
            api.socket(f"/conversations/{third}/socket")
    api.http.post(f"/conversations/{third}/hang-up")
    assert api.http.post("/conversations").status_code == 201


@pytest.mark.parametrize(
    "body",
    [
        b"",
        b"[1]",
        b'{"text": "\\ud800"}',
        b"[" * 30_000,
        b"\xff\xfe",
        b'{"text": "hi", "id": "\\u0000"}',
        b'{"text": NaN}',
    ],
)
def test_odd_bodies_get_a_reason(serve, body):
    api = serve()
    response = api.http.post(
        f"/conversations/{api.start()}/turns", content=body, headers={"Content-Type": "application/json"}
    )
    assert response.status_code in (200, 400, 422) and response.json().keys() & {"detail", "message"}


def test_a_sensitive_value_never_leaves_the_server(serve, tmp_path, caplog):
    graph = form_graph(pin=(Code, Ask("Your PIN?", pattern=r"\d{6}", sensitive=True)), name=Name)
    api = serve(graph, store=tmp_path / "s.db")
    path = f"/conversations/{(id := api.start())}"
    seen = [api.turn(id, "my pin is 482193 okay", id="1"), api.turn(id, "my pin is 482193 okay", id="1")]
    seen += [api.http.get(path + part).json() for part in ("", "/history", "/transcript")]
    seen.append(api.http.post(f"{path}/turns", json={"text": "482193" * 400}).json())
    assert seen[0]["state"]["pin"] == "[hidden]" and "482193" not in json.dumps(seen) + caplog.text


def test_a_locked_disk_refuses_the_turn_and_it_can_be_sent_again(serve, tmp_path, calendar, monkeypatch):
    monkeypatch.setattr(sqlite, "PATIENCE", 0.2)
    api = serve(store=tmp_path / "s.db")
    id = api.start(TO_READ_BACK)
    other = sqlite3.connect(tmp_path / "s.db")
    other.execute("BEGIN IMMEDIATE")
    refused = api.http.post(f"/conversations/{id}/turns", json={"text": "yes", "id": "1"})
    assert refused.status_code == 503 and "locked" in refused.json()["detail"] and not calendar.attempts
    assert api.http.get(f"/conversations/{id}").status_code == 200
    other.close()
    assert "You're booked." in api.turn(id, "yes", id="1")["message"]


def test_a_full_disk_refuses_what_does_not_fit_and_loses_nothing(serve, tmp_path):
    api = serve(store=tmp_path / "s.db")
    other, id, database = api.start(TO_READ_BACK), api.start(), api.agent.store._db
    database.execute("PRAGMA max_page_count = 1")  # which SQLite reports exactly as it does a full disk
    sent = (api.http.post(f"/conversations/{id}/turns", json={"text": f"hello {'x' * 1500}"}) for _ in range(50))
    refused = next(response for response in sent if response.is_error)
    assert refused.status_code == 503 and "disk is full" in refused.json()["detail"]
    database.execute("PRAGMA max_page_count = 100000")
    assert "You're booked." in api.turn(other, "yes")["message"] and api.turn(id, "where do I park?")["message"]


def test_a_damaged_checkpoint_harms_no_other_and_can_be_deleted(serve, tmp_path):
    api = serve(store=tmp_path / "s.db")
    bad, good = api.start(TO_READ_BACK), api.start(TO_READ_BACK)
    with sqlite3.connect(tmp_path / "s.db") as db:
        db.execute(
            "UPDATE conversations SET checkpoint = substr(checkpoint, 1, 200), number = 9, busy = 1 WHERE id = ?",
            (bad,),
        )
    refused = api.http.post(f"/conversations/{bad}/turns", json={"text": "yes"})
    assert refused.status_code == 409 and "damaged" in refused.json()["detail"]
    assert "You're booked." in api.turn(good, "yes")["message"] and api.http.get("/pending").status_code == 200
    assert api.http.delete(f"/conversations/{bad}").status_code == 204


def test_a_shutdown_finishes_commits_and_sends_chats_elsewhere(tmp_path):
    (tmp_path / "slow.py").write_text(
        "from pathlib import Path\nfrom support.practice import Calendar, practice\n"
        "graph = practice(Calendar(write_takes=2), idempotent=False)\n"
    )
    arguments = ("serve", tmp_path / "slow.py", "--port", 0, "--store", tmp_path / "s.db", "--now", "2027-01-04T09:00")
    env = {"PYTHONPATH": os.pathsep.join(sys.path)}
    with Process(*arguments, env=env) as api:
        assert api.http.get("/readyz").status_code == api.http.get("/healthz").status_code == 200
        with api.socket(f"/conversations/{(id := api.start(TO_READ_BACK))}/socket") as socket:
            socket.send('{"text": "yes"}')
            receive(socket)
            api.process.send_signal(signal.SIGTERM)
            with pytest.raises(ConnectionClosed, match="1012"):
                receive(socket)
        assert api.process.wait(30) == 0 and "Traceback" not in api.log
    with Process(*arguments, env=env) as api, api.socket(f"/conversations/{id}/socket") as socket:
        assert "You're booked." in receive(socket)["message"]


def test_telemetry_is_exported_when_configured_and_holds_no_words(server):
    posted = {"/v1/traces": b"", "/v1/metrics": b""}

    class Collector(BaseHTTPRequestHandler):
        def do_POST(self):
            posted[self.path] += self.rfile.read(int(self.headers["Content-Length"]))
            self.send_response(200)
            self.end_headers()

    server.answers = ["{}"]
    with ThreadingHTTPServer(("127.0.0.1", 0), Collector) as collector:
        Thread(target=collector.serve_forever, daemon=True).start()
        env = {
            "OTEL_EXPORTER_OTLP_ENDPOINT": f"http://127.0.0.1:{collector.server_port}",
            "OPENAI_BASE_URL": server.url,
        }
        with Process("serve", "dentist", "--port", 0, "--store", "memory", "--model", "m", env=env) as api:
            started = api.http.post("/conversations", json={"caller": "+12125550123"}).json()
            for words in (
                "I need a cleaning",
                "whenever the moon is gibbous",
                "cancel my appointment",
                "March 14 1985",
            ):
                api.turn(started["id"], words)
            api.http.get(f"/conversations/{started['id']}?token={started['token']}")
            api.process.terminate()
            api.process.wait(30)
        eventually(lambda: all(posted.values()))
        collector.shutdown()
    for name in (b"turn", b"reader", b"model", b"job"):
        assert b"cuecard." + name in posted["/v1/traces"] and b"cuecard.%s.duration" % name in posted["/v1/metrics"]
    private = (b"cleaning", b"gibbous", b"March", b"1985-03", b"2125550123", started["token"].encode())
    assert not any(word in body for word in private for body in posted.values())


def test_schemathesis_finds_no_server_error(serve, tmp_path):
    api = serve(key=KEY, public_url=SITE, twilio_token="token", limits=Limits(turns_per_minute=10**6))
    (tmp_path / "schemathesis.toml").write_text(f'[parameters]\n"path.id" = "{api.start("I need a cleaning")}"\n')
    command = [
        sys.executable,
        "-m",
        "schemathesis.cli",
        "run",
        f"{api.url}/openapi.json",
        "-H",
        f"Authorization: Bearer {KEY}",
    ]
    checks = "not_a_server_error,status_code_conformance,response_schema_conformance"
    options = ["--checks", checks, "--seed", "1", "--max-examples", "15", "--phases", "coverage,fuzzing"]
    # A stream has no end, and the conversation must last for the rest to have one.
    options += ["--exclude-path-regex", "events|hang-up", "--exclude-method", "DELETE"]
    result = subprocess.run([*command, *options], capture_output=True, text=True, cwd=tmp_path, timeout=400)
    assert result.returncode == 0, result.stdout[-5000:] + result.stderr[-2000:]
