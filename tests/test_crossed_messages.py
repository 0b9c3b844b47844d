"""Typed turns and replies that cross on the way, are lost, or are sent again, against real servers."""

import asyncio
import json
import logging
import threading
from concurrent.futures import ThreadPoolExecutor

import httpx2
import pytest
from websockets.exceptions import ConnectionClosedOK
from websockets.frames import Frame, Opcode

from cuecard import Agent
from cuecard.channels.server import Server
from cuecard.examples import pizza
from cuecard.models.minilm import default_encoder

from support.models import Scripted
from support.practice import PARKING, TO_READ_BACK, practice, shipping
from support.served import eventually, receive


def give_up_on(api, conversation, **turn):
    with pytest.raises(httpx2.TimeoutException):
        api.http.post(f"/conversations/{conversation}/turns", json=turn, timeout=0.3)


def send_together(socket, *turns):
    """In one write, as when all are on their way at once."""
    frames = [Frame(Opcode.TEXT, json.dumps(turn).encode()) for turn in turns]
    socket.socket.sendall(b"".join(frame.serialize(mask=True) for frame in frames))


def is_idle(api):
    return not any(one["busy"] for one in api.http.get("/conversations").json())


def test_a_yes_that_was_sent_before_the_new_read_back_is_not_for_it(serve):
    api = serve(shipping())
    with api.socket(f"/conversations/{api.start('small')}/socket") as socket:
        send_together(socket, {"text": "make it large"}, {"text": "yes"})
        assert [receive(socket)["suggestions"] for _ in range(2)] == [["Yes", "No"]] * 2
        socket.send('{"text": "yes"}')
        assert "It's on its way." in receive(socket)["message"]


def test_a_client_says_which_reply_its_yes_is_for(serve, calendar):
    api = serve()
    first = api.turn(id := api.start(), TO_READ_BACK)
    second = api.turn(id, "make it Friday")
    assert "Shall I book it?" in api.turn(id, "yes", after=first["number"])["message"] and not calendar.attempts
    assert "You're booked." in api.turn(id, "yes", after=second["number"])["message"]


def test_a_read_back_for_a_client_that_gave_up_is_asked_again(serve, calendar):
    calendar.lookup_takes, api = 1, serve()
    give_up_on(api, id := api.start(), text=TO_READ_BACK)
    eventually(lambda: is_idle(api))
    assert "Shall I book it?" in api.turn(id, "yes")["message"] and not calendar.attempts


def test_a_result_for_a_client_that_gave_up_is_told_when_it_resumes(serve, calendar):
    calendar.write_takes, api = 1, serve()
    give_up_on(api, id := api.start(TO_READ_BACK), text="yes")
    eventually(lambda: is_idle(api))
    assert "You're booked." in api.http.post("/conversations", json={"id": id}).json()["message"]


def test_a_retry_on_another_server_waits_for_the_same_result(serve, postgres, calendar):
    database, calendar.write_takes = postgres.new_database(), 2
    first, second = serve(store=database), serve(store=database)
    give_up_on(first, id := first.start(TO_READ_BACK), text="yes", id="m1")
    assert second.turn(id, "yes", id="m1", wait=False)["message"] == "One moment, please."
    give_up_on(first, id := first.start(TO_READ_BACK), text="yes", id="m1")
    reply = second.turn(id, "yes", id="m1")
    assert "You're booked." in reply["message"] and first.turn(id, "yes", id="m1") == reply
    assert len(calendar.attempts) == 2


@pytest.mark.parametrize("deleted", [False, True])
def test_an_end_on_one_server_closes_a_socket_on_another(serve, postgres, deleted):
    database = postgres.new_database()
    first, second = serve(store=database), serve(store=database)
    with first.socket(f"/conversations/{(id := second.start())}/socket") as socket:
        second.turn(id, "where do I park?")
        assert PARKING in receive(socket)["message"]
        if deleted:
            second.http.delete(f"/conversations/{id}").raise_for_status()
        else:
            second.http.post(f"/conversations/{id}/hang-up").raise_for_status()
            assert receive(socket)["ended"]
        with pytest.raises(ConnectionClosedOK):
            receive(socket)


def test_catching_up_after_the_end_asks_nothing(serve):
    api = serve()
    with api.socket(f"/conversations/{api.start(TO_READ_BACK, 'yes', 'goodbye')}/socket?after=0") as socket:
        assert receive(socket)["message"].endswith("You're booked. Thanks for getting in touch. Goodbye!")


def test_a_socket_takes_a_byte_order_mark_and_names_the_turn_that_it_refuses(serve):
    api = serve(pizza.graph)
    with api.socket(f"/conversations/{api.start()}/socket") as socket:
        socket.send("\ufeff" + json.dumps({"text": "large"}))
        assert receive(socket)["state"]["size"] == "large"
        socket.send(json.dumps({"text": "a" * 2001, "id": "long"}))
        assert receive(socket)["id"] == "long"


def test_a_body_in_another_encoding_is_told_which_to_use(serve):
    api, body = serve(), '{"text": "José"}'.encode("latin-1")
    response = api.http.post(
        f"/conversations/{api.start()}/turns", content=body, headers={"Content-Type": "application/json"}
    )
    assert (response.status_code, response.json()) == (400, {"detail": "The body must be UTF-8."})


def test_a_repeated_turn_calls_the_model_once(serve):
    api = serve(agent={"model": (model := Scripted("{}"))})
    id = api.start("I need a cleaning")
    assert len({api.turn(id, "whenever the swallows return", id="m1")["number"] for _ in range(3)}) == 1
    assert len(model.prompts) == 1


def test_a_hosts_log_of_urls_holds_no_credential(serve, caplog):
    api = serve()
    started = api.http.post("/conversations").json()
    with caplog.at_level(logging.INFO, "uvicorn.error"):
        with api.socket(f"/conversations/{started['id']}/socket?token={started['token']}&after=0"):
            eventually(lambda: "after=0" in caplog.text)
        with api.socket("/retell/the-platforms-key/call-1"):
            eventually(lambda: "/call-1" in caplog.text)
    assert started["token"] not in caplog.text and "the-platforms-key" not in caplog.text


def test_others_are_answered_while_the_encoder_works_on_one(serve, calendar):
    begun, release = threading.Event(), threading.Event()

    class Held:
        def encode(self, texts):
            if "bicycle" in texts[0]:
                begun.set()
                assert release.wait(30)
            return default_encoder().encode(texts)

    api = serve(practice(calendar), agent={"encoder": Held()})
    asking, other = api.start(), api.start("I need a cleaning")
    with ThreadPoolExecutor() as pool:
        held = pool.submit(api.turn, asking, "where can I park a bicycle?")
        assert begun.wait(30)
        assert api.turn(other, "Tuesday at 3")["next_field"] == "name" and not held.done()
        release.set()
        assert PARKING in held.result()["message"]


def test_a_crowd_that_types_ahead_gets_each_reply_in_order(serve):
    api, lines = serve(pizza.graph), ["small", "make it medium", "no, large", "ham"]

    def order(id):
        with api.socket(f"/conversations/{id}/socket") as socket:
            for line in lines:
                socket.send(json.dumps({"text": line}))
            return [receive(socket)["state"]["size"] for _ in lines]

    with ThreadPoolExecutor(40) as pool:
        orders = list(pool.map(order, [api.start() for _ in range(40)]))
    assert orders == [["small", "medium", "large", "large"]] * 40


@pytest.mark.parametrize("lookup_takes", [0.2, 1])
def test_a_read_back_for_a_socket_that_has_closed_is_asked_again(serve, calendar, lookup_takes):
    calendar.lookup_takes, api = lookup_takes, serve()
    with api.socket(f"/conversations/{(id := api.start())}/socket") as socket:
        send_together(socket, {"text": "hello"}, {"text": TO_READ_BACK})
    eventually(lambda: calendar.looked_up and is_idle(api))
    assert "Shall I book it?" in api.turn(id, "yes")["message"] and not calendar.attempts


def test_a_repeated_turn_keeps_its_place_on_a_socket(serve):
    api, turns = serve(pizza.graph), [{"text": size, "id": size} for size in ("small", "medium", "large", "large")]
    with api.socket(f"/conversations/{api.start()}/socket") as socket:
        send_together(socket, *turns)
        assert [receive(socket)["number"] for _ in turns] == [1, 2, 3, 3]


def test_a_socket_refuses_turns_too_far_ahead(serve):
    api = serve(pizza.graph)
    with api.socket(f"/conversations/{api.start()}/socket") as socket:
        send_together(socket, *({"text": "small", "id": str(number)} for number in range(80)))
        refused = [reply for reply in (receive(socket) for _ in range(80)) if "error" in reply]
    assert refused and all(reply["status"] == 429 and int(reply["id"]) >= 64 for reply in refused)


def test_each_request_may_come_on_a_new_event_loop():
    server = Server(Agent(pizza.graph, store="memory"))

    async def post(path, **body):
        async with httpx2.AsyncClient(transport=httpx2.ASGITransport(server.app), base_url="http://localhost") as http:
            return (await asyncio.wait_for(http.post(f"/conversations{path}", json=body), 10)).json()

    asyncio.run(post("", id="c"))
    assert [asyncio.run(post("/c/turns", text=text))["number"] for text in ("small", "ham", "no")] == [1, 2, 3]
