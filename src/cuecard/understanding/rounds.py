"""Hearing callers in a loop, where the same fields are filled once for each item."""

from msgspec.structs import replace

from cuecard.engine.commands import Command, Repair, Set, Start
from cuecard.engine.hearing import cleared_by
from cuecard.engine.scene import Listener
from cuecard.kinds.choice import ChoiceKind
from cuecard.kinds.many import ListKind
from cuecard.kinds.name import NameKind

from .assent import yes_or_no
from .phrases import phrase
from .sheet import Sheet, Span
from .situation import Situation
from .values import Found, read_values

_EDITS = phrase(r"add|drop|remove|without|no|extra|put|take|on (?:it|that|there)")
_CORRECTS = phrase(r"actually|instead|change|meant|make (?:it|that|the)|(?:last|that) one")
_ADDS_ONE = phrase(r"add (?:an?|another|one)|a separate")
_AS_WELL = phrase(r"as well|too$|too(?=,)|also|in addition")
_REPLACES = phrase(r"instead|change|switch|swap|rather|not|meant")
_NEXT_ITEM = phrase(
    r"(?:and|plus)(?: also| then)?(?= (?:a|an|one|two|three|another) )|(?<=\w\w.)one(?= \w+ (?:one|and) )"
)
_EARLIER_ITEM = phrase(
    r"the (?:first|second|third|other|previous|earlier)|the (?!last|same|only)\w+ one",
    r"only (?:want|wanted|need|ordered) (?:two|three|four|five|\d+)(?! of)",
)
_ONE_MORE = phrase(r"another(?! (?:day|time|date|name))|one more")
_MORE = phrase(_ONE_MORE.source, r"add|also|and an?|as well|too$")
_SAME = phrase(r"same again|(?:the )?same(?: thing| one)?(?: again)?|another one of (?:those|them|these)")


def next_round(heard: Situation) -> list[Command]:
    """ "A small olive" after "another?" is a yes, and is read afresh and not as a change to the last one."""
    scene, speech, gate = heard.scene, heard.speech, _gate(heard)
    if gate is None or len(speech) < 2 or (speech.has(_CORRECTS) and not speech.has(_ADDS_ONE)):
        return []
    trial = Sheet(speech)
    found = {one.listener for one in read_values(trial, heard.listeners, open_to_change=True)} - {gate}
    said, same = yes_or_no(trial) if gate is heard.asked else None, next(iter(speech.find(_SAME)), None)
    edits = speech.has(_EDITS) and all(isinstance(one.field.kind, ListKind) for one in found)
    another = gate is not heard.asked and speech.has(_ONE_MORE)
    if not (found or same or another) or (said is None and edits and not another):
        return []
    answer = Set(gate.field.name, speech.text[:80], said != "no")
    cleared = cleared_by(scene.graph, scene.state, scene.now, answer)
    fresh = [listener for listener in heard.listeners if listener.field.name in cleared and listener is not gate]
    if not ((same or another) and fresh) and found.isdisjoint(fresh):
        return []
    unsaid = [one for one in fresh if same and one not in found and one.data is not None]
    repeated = [Set(one.field.name, speech.text[:80], one.data) for one in unsaid]
    for match in [*speech.find(_SAME), *speech.find(_MORE)]:
        heard.sheet.mark(match.start, match.end)
    for listener in fresh:
        listener.data = listener.context.current = None
    return [answer, *repeated]


def one_more(heard: Situation, found: list[Found]) -> list[Command]:
    """ "And a filling too" and "one for Ana as well" ask for the task again, where a field holds only one value."""
    speech, flow = heard.speech, heard.scene.state.flow
    if not (found and flow and speech.has(_AS_WELL)) or speech.has(_REPLACES) or flow.amends:
        return []
    sets = [replace(one.command, correction=False) for one in found if isinstance(one.command, Set)]
    for one in found:
        listener, lead = one.listener, speech.at(one.spans[0].start - 1)
        kind, said = listener.field.kind, getattr(one.command, "value", None) or getattr(one.command, "options", None)
        adds = (isinstance(kind, ChoiceKind) and lead in ("a", "an")) or (isinstance(kind, NameKind) and lead == "for")
        if adds and listener.active and listener.field.required and listener.data not in (None, said):
            if heard.sheet.in_question(one.spans[0].start) and not heard.sheet.requests(heard.whole):
                return [Repair("question")]  # "Do you also do a whitening?"
            meant = [replace(s, value=s.options[0], options=[]) if len(s.options) == 1 else s for s in sets]
            return [Start(flow.entry, meant, another=True)]
    return []


def _gate(heard: Situation) -> Listener | None:
    """The yes-or-no field that opens another round: the one being asked, or one that was answered with a no."""
    if heard.asks_a_bool and heard.scene.node and heard.scene.node.to:
        return heard.asked
    closed = [one for one in heard.listeners if one.active and one.data is False and not one.sealed]
    return closed[0] if closed and heard.speech.has(_MORE) else None


def one_at_a_time(heard: Situation) -> list[Command]:
    """In "a large ham and a small olive", take the first and leave the second to be asked for."""
    node, speech = heard.scene.node, heard.speech
    joints = speech.find(_NEXT_ITEM)[:3] if node and node.to else []
    for match in joints if joints and node and heard.scene.graph.plan.loops(node.name) else ():
        sides = []
        for blocked in (Span(match.start, len(speech)), Span(0, match.end)):
            (side := Sheet(speech)).mark(*blocked)
            sides.append({one.listener for one in read_values(side, heard.listeners, open_to_change=True)})
        counted = speech.words[match.start] == "one"
        if any(counted or isinstance(one.field.kind, ChoiceKind) for one in sides[0] & sides[1]):
            heard.sheet.mark(match.end + 1 if counted else match.start, len(speech))
            return [Repair("one_at_a_time")]
    return []


def is_about_an_earlier_item(heard: Situation) -> bool:
    """Only this round's values can be corrected, so "make the first one a medium" must not change the last."""
    flow = heard.scene.state.flow
    return bool(
        flow and flow.banked and heard.question.kind not in ("choice", "which") and heard.speech.has(_EARLIER_ITEM)
    )
