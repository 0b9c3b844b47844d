"""The studio, in real Chromium against the real server."""

import json
import re
import subprocess
import sys
import textwrap
import types
from concurrent.futures import ThreadPoolExecutor

import pytest
from fastapi import Response
from playwright.sync_api import expect

from cuecard import Ask, Call, Done, Form, Graph, Route
from cuecard.examples import loan, pizza
from cuecard.kinds import Code
from cuecard.studio import Studio, recorder
from cuecard.testing.scripts import play, read_scripts

from support.browser import HOSTILE, send, tab, talk
from support.models import Scripted, extraction
from support.practice import TO_READ_BACK, Calendar, at, practice
from support.served import KEY, Process, bearer, eventually

TO_UNDERWRITING = ["$60,000 over 5 years", "200000", "Tom Lee", "tom@example.com", "yes"]


@pytest.fixture
def studio(serve):
    return lambda graph=None, **options: serve(graph, add=Studio().add_to, **options)


def part(page, name):
    return page.get_by_role("region", name=name, exact=True)


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def last_said(page):
    return page.locator("li .agent").last


def test_a_booking_lights_its_path_and_explains_each_turn(studio, page, calendar):
    api, asked = studio(), []
    page.on("request", lambda request: asked.append(request.url))
    policy = page.goto(api.url).headers["content-security-policy"]
    press(page, "I'd like an appointment")
    expect(page.locator(".current")).to_have_attribute("data-node", "schedule")
    expect(page.locator('.lit[data-from="book"][data-to="schedule"]')).to_have_count(1)
    expect(page.locator('.lit[data-node="floss"]')).to_have_count(0)

    talk(page, "a cleaning on Sunday at 3")
    expect(part(page, "Rejected")).to_contain_text(re.compile("when.*Sunday at 3.*We are closed on Sundays."))
    talk(page, "Tuesday at 3", "Maria Lopez", "yes but Thursday at 3")
    expect(page.locator(".words mark")).to_have_text("Thursday at 3")
    expect(page.locator(".reader .tag")).to_have_text("parser")
    expect(part(page, "Changed").locator("del")).to_contain_text("Tue, Jan 5")
    expect(part(page, "Changed").locator("b")).to_contain_text("Thu, Jan 7")
    expect(part(page, "Jobs")).to_contain_text(re.compile("open_slots.*done.*service.*cleaning"))
    expect(part(page, "Latency").locator("th")).to_have_text(["understand", "engine", "store", "open_slots", "in all"])

    press(page, "Yes")
    expect(last_said(page)).to_contain_text("You're booked.")
    expect(part(page, "Jobs")).to_contain_text(re.compile("reserve.*commit.*done"))
    assert [*calendar.bookings.values()] == [("Maria Lopez", "cleaning", at(7, 15))]
    assert "default-src 'none'" in policy and "unsafe" not in policy
    assert all(url.startswith(api.url) for url in asked)


def test_the_way_back_round_a_loop_is_lit_when_it_is_taken(studio, page):
    page.goto(studio(pizza.graph).url)
    back = page.locator('.lit[data-from="more"][data-to="add"]')
    talk(page, "a large pepperoni")
    expect(back).to_have_count(0)
    talk(page, "yes, a small ham")
    expect(back).to_have_count(1)
    expect(page.get_by_role("list", name="Path").get_by_role("listitem")).to_have_text(["add", "more"])


def test_a_slow_result_arrives_unprompted(studio, page, calendar):
    calendar.lookup_takes = 1
    page.goto(studio().url)
    talk(page, TO_READ_BACK)
    said = page.get_by_role("option").last.locator(".agent")
    expect(said).to_contain_text(["Let me check that for you.", "Shall I book it?"])
    expect(part(page, "Latency").get_by_role("row", name="open_slots")).to_contain_text(re.compile(r"\d\.\d\d s"))


def test_a_models_turn_shows_its_exact_card_and_reply_and_what_was_not_believed(studio, page):
    answer = extraction(("name", "Bob Stone"), ("service", HOSTILE))
    model = Scripted(answer)
    page.goto(studio(agent={"model": model}).url)
    talk(page, "I'd like an appointment", "whatever the hygienist recommended last time")
    expect(page.locator(".reader .tag")).to_have_text("model")
    page.get_by_text("Card", exact=True).click()
    assert page.get_by_label("Card", exact=True).text_content() == model.prompts[0].messages[-1]["content"]
    assert answer.startswith(page.get_by_label("Model's reply").text_content()[:-1])
    expect(page.get_by_label("Model's reply")).to_contain_text("<img src=x")
    expect(part(page, "Rejected")).to_contain_text(re.compile("name.*Bob Stone.*the caller did not say that"))
    expect(part(page, "Model")).to_contain_text(re.compile(r"\d{3} tokens in, \d+ out \(estimated\)"))
    expect(part(page, "Latency").get_by_role("row", name="model")).to_be_visible()


def messages():
    graph = Graph("<i>Notes</i>")

    class Note(Form):
        note: str = Ask("What is your message?")

    @graph.task
    async def look(note: str) -> None: ...

    @graph.node(start=True, name='<b id="planted">')
    def take(form: Note, call: Call):
        call.run(look(form.note))
        return Done(call.wait_for("reply", str, say=f"You said {form.note}"))

    return graph


def test_a_callers_html_stays_text_in_every_view(studio, page):
    def shows_it(place):
        expect(place).to_contain_text("<img src=x onerror=")
        assert page.locator("#planted, main img, dialog img").count() == 0 and page.evaluate("window.ran") is None

    page.goto(studio(messages()).url)
    talk(page, HOSTILE)
    for place in (page.locator("li .caller"), last_said(page), *(part(page, n) for n in ("Changed", "Jobs", "State"))):
        shows_it(place)
    press(page, "Save as a test")
    shows_it(page.get_by_label("The test"))
    page.keyboard.press("Escape")
    for view in ("Conversations", "Pending"):
        page.get_by_role("link", name=view).click()
        shows_it(page.locator(".page"))
    press(page, "Another answer…")
    page.get_by_label("The value").fill(HOSTILE)
    press(page, "Send")
    expect(page.get_by_text("Nothing needs a person")).to_be_visible()
    page.get_by_role("link", name="Talk").click()
    expect(last_said(page)).not_to_contain_text("You said")
    shows_it(last_said(page))


def test_a_sensitive_value_never_reaches_the_page(studio, page):
    graph, bodies, held = Graph("Bank"), [], []

    class Card(Form):
        pin: Code = Ask("What is your PIN?", pattern=r"\d{6}", sensitive=True)

    @graph.task
    async def check(pin: str, note: str) -> None: ...

    @graph.node(start=True, to=["hold"])
    def verify(card: Card, call: Call):
        call.run(check(card.pin, f"the PIN is {card.pin}"))
        return Route("hold", say=f"I have {card.pin}.")

    @graph.node
    def hold(card: Card, call: Call):
        call.wait_for("release", bool, say="One moment.")
        return Done()

    api = studio(graph)
    page.on("response", lambda response: "/studio/api/" in response.url and bodies.append(response))
    page.goto(api.url)
    page.route("**/turns", lambda route: held.append(route), times=1)
    send(page, "it's 739154")
    expect(page.locator(".expected .caller")).to_have_text("[hidden]")
    eventually(lambda: page.title() and held)[0].continue_()
    expect(page.locator("li .caller")).to_have_text("[hidden]")
    expect(part(page, "Jobs")).to_contain_text("pin[hidden]notethe PIN is [hidden]")
    press(page, "Save as a test")
    expect(page.get_by_label("The test")).to_contain_text("sensitive")
    page.keyboard.press("Escape")
    page.get_by_role("link", name="Pending").click()
    expect(part(page, "release")).to_contain_text("[hidden]")
    seen = [page.content(), page.evaluate("JSON.stringify(sessionStorage)"), *(one.text() for one in bodies[:])]
    assert not [text for text in seen if "739154" in text]


@pytest.mark.parametrize("writes", [False, True])
def test_stepping_back_and_forking_writes_only_if_allowed(studio, page, calendar, writes):
    api = studio()
    page.goto(f"{api.url}/studio/#talk?id={api.start(TO_READ_BACK, 'yes')}")
    expect(page.locator(".inspector h2")).to_have_text("Turn 2")
    press(page, "Previous turn")
    expect(page.locator(".words")).to_have_text(TO_READ_BACK)
    press(page, "Fork here")
    page.get_by_label("service").fill("a haircut")
    press(page, "Fork")
    expect(page.locator("dialog .problem")).to_contain_text("The value for service does not fit")
    page.get_by_label("service").fill("")
    page.get_by_label("when").fill("Friday at 10")
    page.get_by_label("Allow real writes").set_checked(writes)
    press(page, "Fork")
    expect(last_said(page)).to_contain_text("Friday January 8 at 10:00 AM")
    expect(page.locator(".earlier .caller")).to_have_text([TO_READ_BACK])
    saved = api.http.get("/studio/api/test", params={"id": page.url.rpartition("=")[2], "name": "a fork"}).json()
    assert "# A fork changed when here." in saved["script"]
    press(page, "Yes")
    expect(part(page, "Jobs")).to_contain_text("done" if writes else "unavailable")
    assert [when for *_, when in calendar.bookings.values()] == [at(5, 15), at(8, 10)][: 1 + writes]


def test_reading_along_takes_nothing_from_the_caller(studio, page):
    api = studio(loan.graph)
    id = api.start(*TO_UNDERWRITING)
    page.goto(f"{api.url}/studio/#talk?id={id}")
    expect(page.get_by_text("You are reading along.")).to_be_visible()
    page.get_by_role("link", name="Pending 1").click()
    expect(part(page, "approval")).to_contain_text(re.compile(r"\$60,000.*Tom Lee"))
    press(page, "Approve")
    expect(page.get_by_text("Nothing needs a person")).to_be_visible()
    page.go_back()
    expect(last_said(page)).to_contain_text("Good news")
    assert "Good news" in api.turn(id, "hello?")["message"]
    expect(page.locator("li .caller").last).to_have_text("hello?")
    press(page, "Speak as the caller")
    talk(page, "no thanks, goodbye")
    expect(page.get_by_text("The conversation has ended.")).to_be_visible()


def test_settling_an_unknown_outcome(studio, page, calendar):
    calendar.write_error = ConnectionError("lost")
    api = studio(practice(calendar, idempotent=False))
    page.goto(api.url)
    talk(page, TO_READ_BACK, "yes")
    id = page.url.rpartition("=")[2]
    page.get_by_role("link", name="Pending 1").click()
    expect(part(page, "reserve")).to_contain_text(calendar.attempts[0])
    press(page, "It did not happen")
    expect(page.get_by_text("Nothing needs a person")).to_be_visible()
    assert api.http.get(f"/conversations/{id}/history").json()[-1]["event"] == "settled"


@pytest.mark.parametrize("forks", [0, 2])
def test_a_saved_test_passes(studio, page, tmp_path, forks):
    page.goto(studio().url)
    talk(page, TO_READ_BACK)
    for _ in range(forks):
        talk(page, "no")
        press(page, "Previous turn")
        expect(page.locator(".words")).not_to_have_text("no")
        press(page, "Fork here")
        page.get_by_label("Allow real writes").check()
        press(page, "Fork")
        expect(page.get_by_role("dialog")).to_have_count(0)
    talk(page, "yes")
    press(page, "Save as a test")
    page.get_by_label("Name").fill("books a cleaning")
    with page.expect_download() as saving:
        press(page, "Download")
    saving.value.save_as(path := tmp_path / saving.value.suggested_filename)
    [script] = read_scripts(path)
    assert (path.name, script.name) == ("books_a_cleaning.cuecard", "books a cleaning")
    with ThreadPoolExecutor() as elsewhere:  # Playwright has this thread's event loop.
        assert elsewhere.submit(play, script, practice(Calendar())).result().passed
    assert "You're booked." in path.read_text() and "caller: no" not in path.read_text()


def test_insights_lead_to_the_conversations_behind_them(studio, page):
    api = studio()
    stuck = api.start("I need a cleaning", "on Sunday at 3")
    api.http.post(f"/conversations/{stuck}/hang-up")
    api.start("I'm in a lot of pain")
    for _ in range(58):
        api.start()
    page.goto(f"{api.url}/studio/#insights")
    expect(page.get_by_role("link", name="Left")).to_contain_text("2%1 of 60")
    expect(part(page, "Where callers leave").get_by_role("link")).to_have_text("schedule asking when1")
    part(page, "Where callers get stuck").get_by_role("link", name="schedule.when").click()
    rows = page.locator(".listing tbody tr")
    expect(rows).to_contain_text([f"I need a cleaning{stuck}Left"])
    page.get_by_role("link", name="Show all").click()
    expect(rows).to_have_count(50)
    press(page, "Show more")
    expect(rows).to_have_count(60)
    press(page, "Transferred")
    expect(rows).to_have_count(1)
    rows.get_by_role("link").click()
    expect(page.get_by_text("Transferred to +12125550100.")).to_be_visible()


def test_an_unknown_id_is_explained(studio, page):
    page.goto(f"{studio().url}/studio/#talk?id=nobody")
    expect(page.locator("#toast")).to_have_text("There is no conversation 'nobody' in the store.")
    expect(last_said(page)).to_contain_text("how can I help?")


def test_with_a_key_it_asks_once_and_keeps_it_out_of_urls(studio, page):
    api, urls = studio(key=KEY), []
    page.on("request", lambda request: urls.append(request.url))
    page.on("websocket", lambda socket: urls.append(socket.url))
    page.goto(api.url)
    for attempt in ("not-the-operators-key", KEY):
        page.keyboard.press("Escape")
        page.get_by_label("Key", exact=True).fill(attempt)
        press(page, "Unlock")
        expect(page.get_by_text("That is not the key.")).to_have_count(int(attempt != KEY))
    talk(page, TO_READ_BACK)
    page.reload()
    talk(page, "yes")
    expect(last_said(page)).to_contain_text("You're booked.")
    assert any(url.startswith("ws") for url in urls) and not any(KEY in url for url in [*urls, page.url])


def test_only_the_operator_has_its_api(studio):
    site = "https://clinic.example"
    for api in (studio(key=KEY, origins=[site]), studio(origins=[site])):
        visitor = api.stranger.post("/conversations", headers={"Origin": site}).json()
        query = {"id": visitor["id"], "first": 0, "last": 0, "name": "a", "latest": 1}
        for name in ("status", "graph", "conversation", "turn", "fork", "test", "openings", "tally"):
            request = ("POST" if name == "fork" else "GET", f"/studio/api/{name}")
            given = {"params": query, "json": {"at": 0} if name == "fork" else None}
            headers = {"Origin": site, **bearer(visitor["token"])}
            assert api.stranger.request(*request, **given, headers=headers).status_code == 401
            assert api.http.request(*request, **given).is_success


def test_detail_is_kept_for_only_the_latest_conversations(studio):
    api = studio()
    ids = [api.start() for _ in range(recorder.MOST_CONVERSATIONS + 1)]
    turns = [api.http.get("/studio/api/turn", params={"id": id, "first": 0, "last": 0}).json() for id in ids[:2]]
    assert [turn["recorded"] for turn in turns] == [False, True]


def test_by_keyboard_alone(studio, page):
    def tab_to(target):
        for _ in range(40):
            if target.evaluate("one => one === document.activeElement"):
                return
            page.keyboard.press("Tab")
        pytest.fail(f"Tab never reaches {target}")

    page.goto(studio().url)
    expect(page.get_by_role("textbox", name="Message")).to_be_focused()
    page.keyboard.type(f"{TO_READ_BACK}\n")
    tab_to(page.get_by_role("button", name="Yes"))
    page.keyboard.press("Enter")
    expect(page.locator(".inspector h2")).to_have_text("Turn 2")
    expect(page.locator(".chat [role=status]")).to_contain_text("You're booked.")
    tab_to(page.get_by_role("option").last)
    page.keyboard.press("ArrowUp")
    expect(page.locator(".inspector h2")).to_have_text("Turn 1")
    expect(page.locator(".current")).to_have_attribute("data-node", "schedule")
    tab_to(page.locator(".viewport"))
    width = page.locator(".viewport svg").bounding_box()["width"]
    page.keyboard.press("+")
    assert page.locator(".viewport svg").bounding_box()["width"] > width
    tab_to(page.get_by_role("button", name="Fork here"))
    page.keyboard.press("Enter")
    page.keyboard.type("filling\n")
    expect(last_said(page)).to_contain_text("A filling for Maria Lopez")
    expect(page.get_by_role("textbox", name="Message")).to_be_focused()


def test_narrow_and_dark(studio, browser):
    def background():
        return int(re.findall(r"\d+", page.evaluate("getComputedStyle(document.documentElement).backgroundColor"))[0])

    with tab(browser, viewport={"width": 360, "height": 700}, color_scheme="dark") as page:
        page.goto(studio().url)
        talk(page, TO_READ_BACK)
        press(page, "Graph")
        expect(page.locator(".current")).to_be_in_viewport(ratio=0.999)
        press(page, "Turn")
        expect(part(page, "Changed")).to_be_visible()
        for view in ("Conversations", "Insights", "Pending"):
            page.get_by_role("link", name=view).click()
            expect(page.get_by_role("heading", name=view, exact=True)).to_be_visible()
            assert page.locator(".scroller").evaluate("one => one.scrollWidth") == 360
        dark = background()
        press(page, "Switch between light and dark")
        assert dark < 50 < 200 < background()


def test_the_microphone_needs_the_voice_extra(studio, page, monkeypatch):
    script = "export const startCall = async (call) => (window.call = call) && { stop: () => (window.call = null) };"

    def add_voice(server):
        server.app.get("/voice.js")(lambda: Response(script, media_type="text/javascript"))

    microphone = page.get_by_role("button", name="Microphone")
    monkeypatch.setitem(sys.modules, "cuecard.channels.voice", None)
    page.goto(studio().url)
    talk(page, "hello")
    expect(microphone).to_be_hidden()

    monkeypatch.setitem(sys.modules, "cuecard.channels.voice", types.SimpleNamespace(add_voice=add_voice))
    page.goto((api := studio(key=None)).url)
    microphone.click()
    call = json.loads(eventually(lambda: page.evaluate("window.call && JSON.stringify(window.call)")))
    spoken = f"{call['base']}/conversations/{call['id']}/turns"
    api.stranger.post(spoken, json={"text": TO_READ_BACK}, headers=bearer(call["token"]))
    expect(page.locator("li .caller")).to_have_text(TO_READ_BACK)
    expect(microphone).to_have_attribute("aria-pressed", "true")
    microphone.click()
    assert eventually(lambda: page.evaluate("window.call === null"))


def test_help_does_not_load_the_server():
    command = [sys.executable, "-X", "importtime", "-m", "cuecard", "--help"]
    result = subprocess.run(command, capture_output=True, text=True)
    assert "studio" in result.stdout and "cuecard.cli.studio" in result.stderr
    assert not re.search(r"fastapi|watchfiles|cuecard\.studio", result.stderr)


SHOP = """
    from pathlib import Path

    from words import ASK_NAME

    from cuecard import Ask, Done, Form, Graph, Route
    from cuecard.kinds import Name

    graph = Graph("Shop", answers=Path(__file__).with_name("answers.md"))

    class Order(Form):
        boxes: int = Ask("How many boxes?")
        name: Name = Ask(ASK_NAME)

    @graph.node(start=True)
    def order(form: Order):
        return Done("Thanks.")
"""


def test_it_reloads_and_keeps_the_conversation(page, tmp_path):
    (folder := tmp_path / "shop").mkdir()
    source, agent, trouble = textwrap.dedent(SHOP), folder / "shop.py", page.locator("#trouble")
    agent.write_text(source)
    (folder / "words.py").write_text("ASK_NAME = 'Who is it for?'")
    (folder / "answers.md").write_text("# Where do I park?\nIn the yard.")

    def version():
        return api.http.get("/studio/api/status").json()["version"]

    def edit(name, text):
        before = version()
        (folder / name).write_text(text)
        eventually(lambda: version() != before)

    with Process("studio", agent, "--port", 0, "--store", "memory") as api:
        page.goto(api.url)
        talk(page, "three")
        edit("words.py", "ASK_NAME = 'And your name?'")
        edit("answers.md", "# Where do I park?\nOn the roof.")
        talk(page, "where do I park?")
        expect(last_said(page)).to_contain_text(re.compile("On the roof.*And your name?"))

        agent.write_text(source + "def broken(:\n")
        expect(trouble).to_contain_text(re.compile(r"shop\.py.*line \d+.*SyntaxError", re.DOTALL))
        agent.write_text(source.replace("start=True", "start=True, to=['pack']"))
        expect(trouble).to_contain_text("names 'pack', which is not a node")
        talk(page, "make it four boxes")

        packing = (
            "    return Route('pack')\n\n@graph.node\ndef pack(form: Order):\n    return Done(f'{form.boxes} packed.')"
        )
        edit(
            "shop.py",
            source.replace("start=True", "start=True, to=['pack']").replace('    return Done("Thanks.")', packing),
        )
        expect(trouble).to_be_empty()
        expect(page.locator("[data-node]")).to_have_count(2)
        send(page, "Tom Lee")
        expect(last_said(page)).to_contain_text("4 packed.")
        page.get_by_role("option").nth(1).click()
        expect(part(page, "Latency")).to_be_visible()

        api.process.terminate()
        assert api.process.wait(30) == 0 and "Traceback" not in api.log
        expect(trouble).to_contain_text("The server cannot be reached.")
