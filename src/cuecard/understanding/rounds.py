"""Hearing callers in a loop, where the same fields are filled once for each item."""

from cuecard.engine.commands import Command, Repair, Set
from cuecard.engine.hearing import cleared_by
from cuecard.kinds.choice import ChoiceKind

from .assent import yes_or_no
from .phrases import phrase
from .sheet import Sheet, Span
from .situation import Situation
from .values import read_values

_EDITS = phrase(r"add|drop|remove|without|no|extra|put|take|on (?:it|that|there)")
_CORRECTS = phrase(r"actually|instead|change|meant|make (?:it|that|the)|(?:last|that) one")
_NEXT_ITEM = phrase(
    r"(?:and|plus)(?: also| then)?(?= (?:a|an|one|two|three|another) )|(?<=\w\w.)one(?= \w+ (?:one|and) )"
)
_EARLIER_ITEM = phrase(r"the (?:first|second|third|other|previous|earlier)|the (?!last|same|only)\w+ one")
_SAME = phrase(r"same again|(?:the )?same(?: thing| one)?(?: again)?|another one of (?:those|them|these)")


def next_round(heard: Situation) -> list[Command]:
    """Asked "another?", "a small olive" is a yes, and is read afresh and not as a change to the last one."""
    asked, scene, speech = heard.asked, heard.scene, heard.speech
    if not (heard.asks_a_bool and asked and scene.node and scene.node.to) or len(speech) < 2:
        return []
    trial = Sheet(speech)
    found = {one.listener for one in read_values(trial, heard.listeners, open_to_change=True)} - {asked}
    said, same = yes_or_no(trial), next(iter(speech.find(_SAME)), None)
    if not (found or same) or (said is None and speech.has(_EDITS)) or speech.has(_CORRECTS):
        return []
    answer = Set(asked.field.name, speech.text[:80], said != "no")
    cleared = cleared_by(scene.graph, scene.state, scene.now, answer)
    fresh = [listener for listener in heard.listeners if listener.field.name in cleared and listener is not asked]
    if not (same and fresh) and found.isdisjoint(fresh):
        return []
    repeated = [
        Set(one.field.name, speech.text[:80], one.data)
        for one in fresh
        if same and one not in found and one.data is not None
    ]
    if same:
        heard.sheet.mark(same.start, same.end)
    for listener in fresh:
        listener.data = listener.context.current = None
    return [answer, *repeated]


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
            heard.sheet.mark(match.start, len(speech))
            return [Repair("one_at_a_time")]
    return []


def is_about_an_earlier_item(heard: Situation) -> bool:
    """Only this round's values can be corrected, so "make the first one a medium" must not change the last."""
    flow = heard.scene.state.flow
    return bool(
        flow and flow.banked and heard.question.kind not in ("choice", "which") and heard.speech.has(_EARLIER_ITEM)
    )
