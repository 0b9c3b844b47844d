"""What the words are about, when they do more than answer: another task, a side question, a repair."""

from dataclasses import dataclass, field
from itertools import pairwise

from msgspec.structs import replace

from cuecard.engine.commands import Answer, Command, Either, Repair, Start
from cuecard.kinds import Speech

from .meaning import Meanings, Sense
from .requests import Request, requests_in
from .sheet import Span
from .situation import Situation

# Cosine likeness under all-MiniLM-L6-v2, with a request's other evidence added.
OPENS = 0.38  # starts a flow when none is active
SURE = 0.52  # starts one without a doubt, or answers a question
INTERRUPTS = 0.57  # is worth asking about in the middle of another flow
PLAINLY = 0.67  # interrupts without asking
REPAIRS = 0.72
OVER_FREE_TEXT = 0.85  # outranks taking the words as a free-text answer
PART = 0.42  # answers half of a question, which is often a bare noun
UNRELATED = 0.3
TOO_CLOSE = 0.016
CLEAR_LEAD = 0.08  # over the next task, without which one that ends the call is asked about first
MOST_CLAUSES = 3
_PARTICLES = frozenset({"in", "out", "on", "off", "up"})


@dataclass
class Topic:
    command: Command
    span: Span
    score: float
    sure: bool = True


@dataclass
class Topics:
    found: list[Topic] = field(default_factory=list)
    candidates: list[Sense] = field(default_factory=list)  # near misses, for the model's card

    @property
    def sure(self) -> bool:
        if self.found:
            return all(topic.sure for topic in self.found)
        return all(sense.score < UNRELATED for sense in self.candidates)


def first_tried(heard: Situation, spans: list[Span]) -> list[Span]:
    """The spans that `read_topics` reads in the usual case."""
    return spans[-MOST_CLAUSES:] + [heard.whole] * (not heard.active and spans != [heard.whole])


def read_topics(heard: Situation, meanings: Meanings, spans: list[Span]) -> Topics:
    """Try each clause. At the greeting, the whole utterance is one request unless two clauses plainly differ."""
    topics = Topics()
    if heard.active or spans == [heard.whole]:
        for span in spans[-MOST_CLAUSES:]:
            topic = _read(heard, meanings, span, topics)
            topics.found += _each_answered(heard, meanings, topic) if topic else []
        topics.found = _distinct(topics.found)
        return topics
    parts = [topic for span in spans[-MOST_CLAUSES:] if (topic := _read(heard, meanings, span, topics))]
    plain = _distinct(
        [
            t
            for t in parts
            if not isinstance(t.command, Either) and t.score >= (PLAINLY if isinstance(t.command, Start) else SURE)
        ]
    )
    starts = [topic for topic in plain if isinstance(topic.command, Start)]
    asides = [topic for topic in plain if topic not in starts and heard.sheet.asks(topic.span)]
    if len(starts) > 1 and heard.sheet.joins(starts[0].span, starts[1].span):
        topics.found = [*starts, *asides]
        return topics
    rest = [span for span in spans if all(span != topic.span for topic in asides)]
    # What comes before and after a side question is read without it.
    request = heard.whole if not asides else Span(rest[0].start, rest[-1].end) if rest else None
    if request and any(request.holds(topic.span.start) for topic in asides):
        request = max(rest, key=lambda span: span.end - span.start)
    helped = {topic.command.node: topic.score for topic in parts if isinstance(topic.command, Start)}
    whole = _read(heard, meanings, request, topics, helped) if request else None
    topics.found = _distinct([*filter(None, [whole]), *asides])
    return topics


def _each_answered(heard: Situation, meanings: Meanings, topic: Topic) -> list[Topic]:
    """ "What's your address and phone number?" is one clause, and has two answers."""
    sheet, span = heard.sheet, topic.span
    joints = [index for index in range(span.start + 1, span.end - 1) if heard.speech.words[index] == "and"]
    if not (isinstance(topic.command, Answer) and joints and sheet.asks(span)):
        return [topic]
    found = []
    for part in (Span(span.start, joints[-1]), Span(joints[-1] + 1, span.end)):
        best = meanings.rank(sheet.text(part), 1)[0]
        if best.kind == "answer" and best.score >= PART and sheet.leftover(*part):
            found.append(Topic(Answer(heard.scene.graph.answers[best.name]), part, best.score))
    return [topic, *(one for one in found if one.command != topic.command)]


def _distinct(found: list[Topic]) -> list[Topic]:
    by_meaning = {getattr(topic.command, "node", None) or repr(topic.command): topic for topic in reversed(found)}
    return sorted(by_meaning.values(), key=lambda topic: topic.span)


def _read(
    heard: Situation, meanings: Meanings, span: Span, topics: Topics, helped: dict[str, float] | None = None
) -> Topic | None:
    sheet, graph = heard.sheet, heard.scene.graph
    ranked = meanings.rank(sheet.text(span))
    topics.candidates += [sense for sense in ranked if sense.kind != "repair"]
    asks = sheet.asks(span)
    states = heard.active and not asks and span.end - span.start > 3
    # "Can I get a medium sausage" orders something, however close it is to a question about prices.
    orders = heard.active and not sheet.is_free(*span) and sheet.requests(span)
    answers = [sense.score for sense in ranked if sense.kind == "answer"]
    stands_out = asks and bool(answers) and answers[0] - max(answers[1:], default=0) > 0.1
    least = {"answer": PLAINLY if states or orders else SURE - 0.02 - 0.08 * stands_out, "repair": REPAIRS}
    if heard.free_text:
        least = {"answer": least["answer"] if asks else OVER_FREE_TEXT, "repair": OVER_FREE_TEXT}
    fitting = (one for one in ranked if one.score >= least.get(one.kind, 2) and not _opposes(heard.speech, one))
    aside = next(fitting, None)
    task = _task(heard, requests_in(heard, meanings, span, ranked, helped or {}), span)
    wonders = sheet.inquires(span) or heard.speech.at(span.start) == "if"
    # A question that the author has answered outranks a task that it merely mentions.
    if task and not (aside and aside.score + (0.2 if wonders else 0.05) * asks >= task.score):
        return task
    if aside is None:
        return None
    return Topic(Repair(aside.name) if aside.kind == "repair" else Answer(graph.answers[aside.name]), span, aside.score)


def _opposes(speech: Speech, sense: Sense) -> bool:
    """To the encoder, "check out" is almost "check in"."""
    ours = [(a, b) for a, b in pairwise(speech.stems) if b in _PARTICLES and len(a) > 3]
    theirs = {a: b for a, b in pairwise(Speech(sense.name).stems if ours else ()) if b in _PARTICLES}
    return any(theirs.get(a, b) != b for a, b in ours)


def _task(heard: Situation, requests: list[Request], span: Span) -> Topic | None:
    if not requests:
        return None
    best, flow = requests[0], heard.scene.state.flow
    least = OVER_FREE_TEXT if heard.free_text else INTERRUPTS if flow else OPENS
    asked_so = any(
        example.lower().startswith(("wh", "how")) for example in heard.scene.graph.nodes[best.start.node].intent
    )
    if not flow and heard.scene.graph.answers and heard.sheet.inquires(span) and not asked_so:
        least = SURE
    if flow and best.named and heard.sheet.signals_change and not heard.free_text:
        least = OPENS
    if best.score < least:
        return None
    sure = best.score >= SURE and (best.explained or not heard.scene.graph.plan.fields[best.start.node])
    lead = best.score - requests[1].score if len(requests) > 1 else 1
    start = replace(best.start, sure=best.score >= INTERRUPTS and lead >= CLEAR_LEAD)
    if flow and start.node != flow.entry and best.score < PLAINLY and not best.named:
        return Topic(Either([start]), span, best.score, sure=False)  # It may only be a roundabout answer.
    if lead < TOO_CLOSE and not flow:
        return Topic(Either([start, requests[1].start]), span, best.score, sure=False)
    return Topic(start, span, best.score, sure)
