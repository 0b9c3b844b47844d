"""Which task some words ask for. The evidence is the encoder's likeness, and each flow's own words and fields."""

import re
from collections import Counter
from dataclasses import dataclass
from functools import lru_cache

from msgspec.structs import replace

from cuecard.engine.commands import Set, Start
from cuecard.graph.plan import Plan
from cuecard.kinds.choice import ChoiceKind
from cuecard.kinds.language.lexicon import GLUE, is_ordinary, lexicon
from cuecard.kinds.text import TextKind

from .meaning import Meanings, Sense
from .phrases import ALTERS, ANOTHER, is_filler, phrase
from .sheet import Sheet, Span
from .situation import Situation, stems_of, vocabulary
from .values import Found, read_values

MOST_TRIED = 10  # flows whose fields listen to one request
FEW = 12
KEYWORD = 0.06  # a word that only this task's examples use
ITS_VERB = 0.16  # the word that names the task: "cancel"
ITS_CHOICE = 0.24  # one of its choices: "a cleaning"
EXPLAINED = 0.2  # it gives values, and the flow accounts for every word
FIRST = 0.12
_REFUSES = re.compile(
    r"\b(?:dont|not|never|rather than|instead of)"
    r"(?: (?:want|need|trying|looking|wish|to|a|an|in|any|actually|really))*$"
)
_ALTERING = stems_of("cancel reschedule postpone rebook change move switch amend modify push shift")
_MOVING = stems_of("postpone rebook push shift")
_INSTEAD = phrase(r"instead|rather than|id rather|(?<=^.)no (?:\w+ ){1,8}it|i meant")


@dataclass
class Request:
    score: float
    start: Start
    explained: bool
    named: bool


@lru_cache(maxsize=16)
def _keywords(plan: Plan) -> dict[str, tuple[frozenset[str], frozenset[str]]]:
    """For each intent, the words that no other uses, and those of them that name the task."""
    words = {node.name: stems_of(" . ".join([*node.intent, node.title])) - GLUE for node in plan.intents}
    users = Counter(word for own in words.values() for word in own)
    verbs = {
        node.name: stems_of(f"{node.title.split()[0]} {node.name.replace('_', ' ')}") - GLUE for node in plan.intents
    }
    namers = Counter(word for own in verbs.values() for word in own)
    return {
        name: (
            frozenset(word for word in own if users[word] == 1 and not is_filler(word)),
            frozenset(word for word in verbs[name] if namers[word] == 1 and word not in _VAGUE),
        )
        for name, own in words.items()
    }


_VAGUE = frozenset({"get", "ask", "check", "speak", "tell", "mak", "hav", "see", "find", "tak"})


def requests_in(
    heard: Situation, meanings: Meanings, span: Span, ranked: list[Sense], helped: dict[str, float]
) -> list[Request]:
    """Best first. `helped` holds the scores that single clauses got."""
    plan, speech = heard.scene.graph.plan, heard.speech
    likeness = {sense.name: sense.score for sense in ranked if sense.kind == "intent"}
    names = [node.name for node in plan.intents] if len(plan.intents) <= MOST_TRIED else [*likeness][:MOST_TRIED]
    tried = {name: start_of(heard, name, span) for name in names}
    # Names and dates blur what a sentence asks for, so rank it again without them.
    blurring = {
        i
        for _, found, _ in tried.values()
        for one in found
        if not _is_choice(one)
        for where in one.spans
        for i in range(*where)
    }
    blurring |= {i for i in range(*span) if speech.stems[i] in lexicon().given and not is_ordinary(speech.stems[i])}
    if blurring and (clean := heard.sheet.text(span, without=blurring)):
        for sense in meanings.rank(clean):
            likeness[sense.name] = max(likeness.get(sense.name, 0), sense.score)
    chosen = {
        i
        for _, found, _ in tried.values()
        for one in found
        if _is_choice(one)
        for where in one.spans
        for i in range(*where)
    }
    wanted, denied = set[str](), set[str]()
    for index in set(range(*span)) - chosen - blurring:
        refuses = _REFUSES.search(speech.before(index, 4))
        (denied if refuses else wanted).add(speech.stems[index])
    alters = any(span.holds(m.start) and speech.stems[m.start] in _ALTERING & wanted for m in speech.find(ALTERS))
    if alters and not _MOVING.isdisjoint(wanted):
        wanted.add("mov")
    # Among a few tasks one word says a lot. Among many, some task is bound to have it.
    weight, requests = FEW / max(FEW, len(plan.intents)), list[Request]()
    for name, (start, found, explained) in tried.items():
        keywords, verbs = _keywords(plan)[name]
        named = not verbs.isdisjoint(wanted)
        required = any(_is_choice(one) and one.listener.field.required for one in found)
        score = likeness.get(name, 0) + weight * (ITS_VERB if named else KEYWORD * (not keywords.isdisjoint(wanted)))
        if not heard.sheet.inquires(span) or (explained and required and len(found) > 1):
            # Values alone, such as "Saturday at 11", are for the first task that takes them.
            first = explained and bool(found) and not any(other.explained and other.start.values for other in requests)
            score += ITS_CHOICE * required + EXPLAINED * (explained and bool(found)) + FIRST * first
        least = helped.get(name, 0) - 0.03
        if not vocabulary(plan, name).isdisjoint(denied - wanted - GLUE) and not heard.sheet.inquires(span):
            score -= 0.5 * weight  # "I don't want to cancel"
        elif alters and _ALTERING.isdisjoint(vocabulary(plan, name)) and plan.fields[name]:
            # To the encoder, "cancel my appointment" is close to "I'd like an appointment".
            score, least = score - 0.6, least - 0.6
        requests.append(Request(max(score, least), start, explained, named or required))
    return sorted(requests, key=lambda request: -request.score)


def _is_choice(found: Found) -> bool:
    kind = found.listener.field.kind
    return kind is not None and isinstance(kind.element, ChoiceKind)


def start_of(heard: Situation, entry: str, span: Span) -> tuple[Start, list[Found], bool]:
    """A flow with the values that these words give it, and whether that accounts for them all."""
    speech, scene = heard.speech, heard.scene
    own = Sheet(speech, vocabulary(scene.graph.plan, entry))
    own.mark(0, span.start)
    own.mark(span.end, len(speech))
    listeners = scene.listeners_for(entry)
    found = read_values(own, listeners, open_to_change=True) if listeners else []
    values = [replace(one.command, correction=False) for one in found if isinstance(one.command, Set)]
    secret = {i for one in found if one.listener.field.declared.sensitive for where in one.spans for i in range(*where)}
    said = own.text(span, without=secret) if secret else speech.quote(*span)
    if (
        span.end - span.start <= 7
        and not own.leftover(*span)
        and "i" in (speech.at(span.start)[:1], speech.at(span.start + 1))
    ):
        said = ""  # "Can I leave a message?" is not yet the message.
    values += [
        Set(one.field.name, said, said)
        for one in listeners
        if said and isinstance(one.field.kind, TextKind) and one.field.kind.opening
    ]
    another = any(span.holds(match.start) for match in speech.find(ANOTHER))
    leftover = [speech.stems[index] for index in own.leftover(*span) if speech.words[index] not in ("another", "more")]
    hints = [word for word in leftover if word.isalpha()][:8]
    return (
        Start(entry, values, another, instead=heard.active and speech.has(_INSTEAD), hints=hints),
        found,
        not leftover,
    )
