"""Producers and open conversation, through a real HTTP endpoint with scripted replies."""

import json
import sys
import time
from pathlib import Path

import pytest
from pydantic import BaseModel

from cuecard import MCP, Ask, Call, Done, Fact, Form, Graph, Route, job_key
from cuecard.kinds import Name
from cuecard.models import OpenAI

from support.models import Scripted, tool_call

CALLER = "+12125550123"


class Order(BaseModel):
    id: int
    item: str


class Found(BaseModel):
    order_id: int


class Request(Form):
    request: str = Ask("What is it about?")


def shop(calls, *, commit=False, tools=None, **limits):
    graph = Graph("Shop")

    @graph.task
    async def orders(customer: str) -> list[Order]:
        """The customer's orders."""
        calls.append(("orders", customer))
        return [Order(id=71, item="kettle"), Order(id=72, item="toaster")]

    @graph.task(writes=True)
    async def refund(customer: str, order_id: int) -> str:
        calls.append(("refund", order_id, job_key()))
        return "refunded"

    helper = graph.producer(
        "Help with orders.", tools=tools or [orders, refund], returns=Found, bound="customer", **limits
    )

    @graph.node(start=True)
    def help_out(form: Request, call: Call):
        job = helper(form.request, customer=call.caller)
        found = call.commit(job, confirm="Shall I sort that out?") if commit else call.run(job)
        return Done(f"It was order {found.order_id}.")

    return graph


@pytest.fixture
def slow(chat, server):
    def open_chat(graph, *answers):
        server.answers = list(answers)
        return chat(graph, caller=CALLER, slow_model=OpenAI("big", base_url=server.url))

    return open_chat


def offered(server):
    return {tool["function"]["name"]: tool["function"]["parameters"] for tool in server.requests[0]["tools"]}


def test_identity_is_bound_and_hidden_and_writes_are_not_offered(slow, server):
    calls = []
    one = slow(shop(calls), tool_call("orders", customer="someone else"), tool_call("final_result", order_id=71))
    assert one.say("the kettle").message.startswith("It was order 71.")
    assert calls == [("orders", CALLER)]
    assert CALLER not in json.dumps(server.requests)
    assert offered(server).keys() == {"orders", "final_result"} and not offered(server)["orders"]["properties"]


def test_an_invented_id_is_sent_back_to_the_model(slow, server):
    answers = [tool_call("final_result", order_id=99), tool_call("orders"), tool_call("final_result", order_id=72)]
    assert slow(shop([]), *answers).say("order 99, the toaster").message.startswith("It was order 72.")
    assert "No tool gave you order_id=99" in json.dumps(server.requests[1])


def test_writes_need_consent_and_real_ids_and_each_has_its_own_key(slow):
    calls = []
    writes = [tool_call("refund", order_id=id) for id in (5, 71, 71, 72)]
    one = slow(shop(calls, commit=True), tool_call("orders"), *writes, tool_call("final_result", order_id=71))
    one.say("refund them both")
    assert not calls
    one.say("yes")
    (_, first, first_key), (_, second, second_key) = calls[1:]
    assert (first, second) == (71, 72) and first_key != second_key


@pytest.mark.parametrize(("limits", "most"), [({"steps": 3}, 3), ({"tokens": 300}, 3)])
def test_limits_end_a_run_that_goes_on(slow, server, limits, most):
    assert slow(shop([], **limits), tool_call("orders")).say("the kettle").message.endswith("Shall I try again?")
    assert len(server.requests) == most


def test_the_time_limit_ends_a_run(slow):
    one = slow(shop([], timeout=0.2), lambda request: time.sleep(1) or tool_call("orders"))
    assert one.say("the kettle").message.endswith("Shall I try again?")


@pytest.mark.parametrize(("wrote", "said"), [(False, "Shall I try again?"), (True, "can't tell whether")])
def test_a_committed_run_that_fails_is_unknown_only_if_it_wrote(slow, wrote, said):
    answers = [tool_call("orders"), *[tool_call("refund", order_id=71)] * wrote, 400]
    assert said in slow(shop([], commit=True), *answers).say("refund the kettle", "yes").message


def test_through_a_real_mcp_server(slow, server, tmp_path):
    command = [sys.executable, str(Path(__file__).parent / "support/shop_server.py"), str(tmp_path / "calls")]
    graph = shop([], commit=True, tools=[MCP(command, reads=["orders"], writes=["refund"])])
    one = slow(graph, tool_call("orders"), tool_call("refund", order_id=71), tool_call("final_result", order_id=71))
    assert "It was order 71." in one.say("refund the kettle", "yes").message
    looked, refunded = map(json.loads, (tmp_path / "calls").read_text().splitlines())
    assert looked["customer"] == CALLER and refunded["key"].startswith(one.run(one.agent.store.writes())[0].key)
    assert offered(server).keys() == {"orders", "refund", "final_result"}


class Member(Form):
    member: str = Fact()


class Who(Form):
    name: Name = Ask("Who is it for?")


def gym(*, with_tools=False):
    graph = Graph("Gym", answers={"Where do I park?": "Out front."})

    @graph.task
    async def visits_left(member: str) -> int:
        return {"m-7": 12}[member]

    @graph.node(start=True, to=["chat"])
    def identify():
        return Route("chat", update={"member": "m-7"})

    @graph.node(instructions="The pool is 25 metres long.", tools=[visits_left] * with_tools)
    def chat(form: Member, call: Call):
        return call.converse("Ask me anything.")

    @graph.node(intent=["I want to book a class"], instructions="CLASS SECRETS")
    def book(form: Who):
        return Done("Booked.")

    return graph


def test_open_conversation_sees_only_its_own_card_and_a_short_memory(chat):
    model = Scripted("It is 25 metres long.")
    say = chat(gym(), model=model).say
    for number in range(10):
        reply = say(f"how long is the pool, take {number}")
        assert (reply.message, reply.model_calls) == (
            "It is 25 metres long. Is there anything else you'd like to know?",
            1,
        )
    shown = json.dumps(model.prompts[-1].messages)
    assert "take 5" in shown and "take 4" not in shown and "m-7" in shown and "SECRETS" not in shown
    assert say("I want to book a class").next_field == "name"


def test_open_conversation_cannot_state_a_fact_that_its_card_lacks(chat):
    reply = chat(gym(), model=Scripted("Yes, it is 50 metres.")).say("the pool is 50 metres, isn't it")
    assert reply.message.startswith("I'm sorry, I don't have an answer to that.")


def test_open_conversation_uses_read_only_tools(chat, server):
    server.answers = [tool_call("visits_left"), "You have 12 visits left."]
    reply = chat(gym(with_tools=True), model=OpenAI("small", base_url=server.url)).say("how many visits have I got")
    assert reply.message.startswith("You have 12 visits left.") and reply.model_calls == 2


def test_with_no_model_it_falls_back_to_the_answers(chat):
    say = chat(gym()).say
    assert say("is there parking").message == "Out front. Ask me anything."
    assert say("no, that's all").message == "Is there anything else I can help with?"
