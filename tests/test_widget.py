"""The chat widget, in real Chromium on a site at another origin."""

import pytest
from playwright.sync_api import expect

from cuecard import Ask, Done, Form, Graph
from cuecard.channels.server import Limits

from support.browser import HOSTILE, Website, send
from support.practice import TO_READ_BACK
from support.served import KEY, eventually

GREETING = "Elm Street Dental, how can I help?"


@pytest.fixture
def site():
    with Website() as one:
        yield one


@pytest.fixture
def embed(serve, site, page):
    """Serves an agent, and opens its widget on the site."""

    def open_widget(graph=None, *, head="", attributes="", **options):
        api = serve(graph, **{"key": KEY, "origins": [site.origin], **options})
        site.html = f'<!doctype html>{head}<script src="{api.url}/widget.js" {attributes} async></script><h1>Site</h1>'
        site.headers = {"Content-Security-Policy": f"default-src {api.url} {api.url.replace('http', 'ws')} 'nonce-own'"}
        page.goto(site.origin)
        page.get_by_role("button", name="Chat with").click()
        return api

    return open_widget


def lines(page):
    return page.get_by_role("log").locator("bdi")


def only_id(api):
    [listed] = api.http.get("/conversations").json()
    return listed["id"]


@pytest.mark.parametrize("key", [KEY, None])
def test_a_booking_with_quick_replies_a_slow_result_and_a_reload(embed, page, calendar, key):
    calendar.lookup_takes = 1
    api = embed(key=key)
    send(page, TO_READ_BACK)
    so_far = [GREETING, TO_READ_BACK, "Let me check that for you.", "Shall I book it?"]
    expect(lines(page)).to_contain_text(so_far)
    page.reload()
    expect(lines(page)).to_contain_text(so_far)
    page.get_by_role("button", name="Yes").click()
    expect(lines(page).last).to_contain_text("You're booked.")
    assert lines(page).filter(has_text="Shall I book it?").count() == len(calendar.attempts) == 1
    assert api.http.get(f"/conversations/{only_id(api)}").json()["state"]["name"] == "Maria Lopez"


def test_html_stays_text_and_the_pages_styles_stay_out(embed, page):
    graph = Graph("</script><i>Echo</i>")

    class Note(Form):
        note: str = Ask("What is your message?")

    @graph.node(start=True)
    def echo(form: Note):
        return Done(f"You said {form.note}")

    embed(graph, head='<style nonce="own">* { font-size: 60px !important } p, button { display: none }</style>')
    send(page, HOSTILE)
    for _ in ("as it is said", "from the transcript"):
        expect(lines(page)).to_contain_text(["What is your message?", HOSTILE, "You said <img src=x"])
        assert page.locator("#planted, img, i").count() == 0 and page.evaluate("window.ran") is None
        page.reload()
    expect(lines(page).first).to_have_css("font-size", "15px")


def test_a_site_chooses_the_title_and_the_colours(embed, page):
    theme = "cuecard-chat { --cuecard-accent: #008000; --cuecard-scheme: dark }"
    embed(head=f'<style nonce="own">{theme}</style>', attributes='data-title="Front desk"')
    expect(page.get_by_role("dialog", name="Front desk")).to_have_css("background-color", "rgb(26, 27, 33)")
    expect(page.get_by_role("button", name="Send")).to_have_css("background-color", "rgb(0, 128, 0)")


def test_a_turn_whose_reply_is_lost_is_sent_again_and_taken_once(embed, page, calendar):
    api, sent = embed(), []
    send(page, TO_READ_BACK)
    expect(lines(page)).to_have_count(3)

    def lose_the_first_reply(route):
        sent.append(route.request.post_data_json)
        response = route.fetch()
        route.abort() if len(sent) == 1 else route.fulfill(response=response)

    page.route("**/turns", lose_the_first_reply)
    send(page, "yes")
    send(page, "where do I park?")
    expect(lines(page).last).to_contain_text("free parking")
    heard = [one["heard"] for one in api.http.get(f"/conversations/{only_id(api)}/transcript").json() if one["heard"]]
    assert sent[0] == sent[1] and heard == [TO_READ_BACK, "yes", "where do I park?"]
    assert lines(page).filter(has_text="You're booked.").count() == len(calendar.attempts) == 1


def test_what_was_said_while_it_was_offline_arrives_once(embed, page):
    sockets, online = [], True

    def connect(socket):
        if online:
            sockets.append((socket, socket.connect_to_server()))
        else:
            socket.close()

    page.route_web_socket("**/socket*", connect)
    api = embed()
    eventually(lambda: lines(page).count() and sockets)
    online = False
    page.route("**/conversations/**", lambda route: route.abort())
    sockets[0][0].close()
    expect(page.get_by_role("status")).to_have_text("Reconnecting…")
    api.turn(only_id(api), TO_READ_BACK)
    online = True
    page.unroute_all()
    expect(lines(page).last).to_contain_text("Shall I book it?")
    expect(page.get_by_role("status")).to_be_empty()
    assert lines(page).count() == 2 and sockets[-1][0].url.endswith("after=0")


def test_it_works_where_sockets_are_blocked(embed, page):
    page.route_web_socket("**/socket*", lambda socket: socket.close())
    embed()
    send(page, TO_READ_BACK)
    expect(lines(page).last).to_contain_text("Shall I book it?")


@pytest.mark.parametrize("key", [KEY, None])
def test_an_origin_that_is_not_allowed_is_named(embed, page, site, key):
    api = embed(key=key, origins=["https://clinic.example"])
    expect(page.get_by_role("alert")).to_contain_text(f"needs the option --origin {site.origin}")
    assert api.http.get("/conversations").json() == []


def test_an_outage_is_not_blamed_on_the_origin(embed, page):
    for pattern in ("**/conversations", "**/widget.js?*"):
        page.route(pattern, lambda route: route.fulfill(status=502, headers={"Access-Control-Allow-Origin": "null"}))
    embed()
    expect(page.get_by_role("alert")).to_contain_text("The server cannot be reached.")
    page.unroute_all()
    page.get_by_role("button", name="Try again").click()
    expect(lines(page)).to_have_text([GREETING])


def test_refused_words_go_back_in_the_box(embed, page):
    embed(limits=Limits(turns_per_minute=1))
    send(page, "hello")
    send(page, "hello again")
    expect(page.get_by_role("status")).to_contain_text("The limit is 1 turns in one conversation a minute.")
    expect(page.get_by_role("textbox")).to_have_value("hello again")
    expect(lines(page).filter(has_text="hello again")).to_have_count(0)


def test_the_ways_that_a_chat_ends(embed, page):
    api, ending, again = embed(), page.get_by_role("alert"), page.get_by_role("button", name="Start a new chat")
    expect(lines(page)).to_have_text([GREETING])
    api.http.delete(f"/conversations/{only_id(api)}").raise_for_status()
    expect(ending).to_contain_text("This chat has expired.")
    again.click()
    page.get_by_role("button", name="End chat").click()
    expect(ending).to_contain_text("This chat has ended.")
    assert api.http.get(f"/conversations/{only_id(api)}").json()["ended"]
    again.click()
    send(page, "I'm in a lot of pain")
    expect(ending.get_by_role("link")).to_have_attribute("href", "tel:+12125550100")
    expect(again).to_be_focused()


def test_by_keyboard_and_with_news_while_it_is_closed(embed, page):
    api = embed()
    expect(page.get_by_role("textbox", name="Message")).to_be_focused()
    page.keyboard.press("Escape")
    expect(page.get_by_role("dialog")).to_be_hidden()
    api.turn(only_id(api), TO_READ_BACK)
    expect(page.get_by_role("button", name="Chat with Elm Street Dental, new message")).to_be_focused()
    for key in ("Enter", "Shift+Tab", "Shift+Tab", "Enter"):
        page.keyboard.press(key)
    expect(lines(page).last).to_contain_text("You're booked.")
