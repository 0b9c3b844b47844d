"""Telling answers from side questions and new requests, where the same words could be either."""

from msgspec.structs import replace

from cuecard.engine.commands import Either, Repair, Start
from cuecard.kinds.choice import ChoiceKind
from cuecard.kinds.language.lexicon import GLUE
from cuecard.kinds.text import TextKind

from .meaning import Meanings
from .phrases import ALTERS, ANOTHER, phrase
from .requests import start_of
from .sheet import Sheet, Span
from .situation import Situation, vocabulary
from .topics import Topic, Topics, read_topics
from .values import Found

_AND_A = phrase(r"(?<=^.)(?:oh |ok |thanks )?(?:and|plus) an?(?! (?:different|later|earlier|bit|little|question))")
_ONE_MORE = phrase(
    r"(?:another|one more)(?! (?:day|time|date|thing|question))|a second one|(?<=^.)and \w+ (?:too|as well)"
)


def read_asides(heard: Situation, meanings: Meanings | None, spans: list[Span], *, can_talk: bool) -> Topics:
    """Ask the encoder about what the parsers left."""
    flow = heard.scene.state.flow
    topics = read_topics(heard, meanings, spans) if meanings and spans else Topics()
    for topic in topics.found:
        start = topic.command
        if isinstance(start, Start) and flow and start.node == flow.entry and not start.another:
            # Naming the task under way adds nothing to what its fields heard.
            topic.command, topic.span = Repair("carry_on"), Span(0, 0)
        elif isinstance(start, Start) and (can_talk or heard.sheet.questions):
            private = any(value.field in heard.scene.graph.plan.sensitive for value in start.values)
            topic.command = replace(start, said="" if private else heard.speech.text)
    finished = heard.scene.state.finished
    if finished and finished.commits and not flow and heard.speech.has(ALTERS) and not heard.speech.has(ANOTHER):
        # "I got the day wrong for my appointment" is about the one just made.
        topics.found = [
            topic
            for topic in topics.found
            if getattr(topic.command, "node", "") != finished.origin or _is_its_job(heard)
        ]
    again = finished and not flow and heard.speech.has(_ONE_MORE) and len(heard.sheet.leftover()) <= 2
    if (
        again
        and finished
        and (finished.commits or heard.speech.words[0] != "and")
        and finished.origin in heard.scene.graph.plan.flows
        and not any(t.score > 0.75 for t in topics.found)
    ):
        topics.found = [Topic(start_of(heard, finished.origin, heard.whole)[0], heard.whole, 1)]
    for topic in topics.found:
        heard.sheet.mark(*topic.span)
    return topics


def _is_its_job(heard: Situation) -> bool:
    """Whether altering things is what the finished flow does, so that "cancel Ana's" may start it again."""
    finished, speech = heard.scene.state.finished, heard.speech
    words = vocabulary(heard.scene.graph.plan, finished.origin) if finished else frozenset()
    return any(speech.stems[match.start] in words for match in speech.find(ALTERS))


def unexplained(heard: Situation, found: list[Found], *, answered: bool) -> list[Span]:
    sheet, words = heard.sheet, heard.speech.words
    if heard.free_text:
        return [heard.whole]
    meant = [one for one in found if not _only_mentioned(heard, one)]
    if heard.active:
        valued = {index for one in meant for span in one.spans for index in range(*span)}
        # A statement that answers the question is about that, whatever else it mentions.
        answering = {
            one.spans[0].start
            for one in found
            if one.listener.context.asked and not sheet.in_question(one.spans[0].start)
        }
        corrects = any(one.listener.context.asked or one.listener.data is not None for one in found)
        spans = [
            clause
            for clause in sheet.clauses()
            if (len(sheet.leftover(*clause)) > 2 * any(map(clause.holds, answering)))
            or (valued.isdisjoint(range(*clause)) and sheet.inquires(clause))
            or (not corrects and _names_a_task(heard, clause))
        ]
        return spans or ([] if answered else [heard.whole])
    bare = all(used or word in GLUE for word, used in zip(words, sheet.used, strict=True))
    if _is_late_correction(heard, meant) or (answered and not found and bare and not sheet.questions):
        return []
    return [c for c in sheet.clauses() if sheet.inquires(c) or not GLUE.issuperset(words[c.start : c.end])] or [
        heard.whole
    ]


def _names_a_task(heard: Situation, clause: Span) -> bool:
    """ "Move" and "book" are filler beside a value, but on their own they may be another task."""
    words = {heard.speech.stems[index] for index in range(*clause) if not heard.sheet.used[index]}
    return not {"mov", "book", "order"}.isdisjoint(words - heard.sheet.familiar)


def _is_late_correction(heard: Situation, found: list[Found]) -> bool:
    """After a booking, "can we reschedule the cleaning to Friday" is not a request for a second one."""
    finished, speech = heard.scene.state.finished, heard.speech
    if not found or speech.has(ANOTHER) or speech.has(_AND_A):
        return False
    own = Sheet(speech, vocabulary(heard.scene.graph.plan, finished.entry) if finished else frozenset())
    own.used = list(heard.sheet.used)
    bare = all(used or word in GLUE or word == "see" for word, used in zip(speech.words, own.used, strict=True))
    if finished is None:
        return bare and not own.questions
    alters = [match for match in speech.find(ALTERS) if match.found[0] != "cancel"]
    if alters and not finished.commits and heard.scene.graph.plan.intents and "move" in speech.words:
        return False
    for match in alters:
        own.mark(match.start, match.end)
    timely = any(one.listener.data is not None and not one.listener.field.declared.keep for one in found)
    wants = not {"need", "want", "like"}.isdisjoint(speech.words)
    return not own.leftover() and (((own.signals_change or bool(alters)) and (timely or bare)) or (bare and not wants))


def wants_the_impossible(heard: Situation) -> bool:
    """Asking to cancel or change something, of an agent that has no task for it."""
    return not heard.active and any(match.found[0] != "add" for match in heard.speech.find(ALTERS))


def still_values(heard: Situation, found: list[Found], topics: Topics) -> list[Found]:
    """The values that were not just part of a side question, a remark or a new request."""
    begins = not heard.active and any(isinstance(topic.command, Start | Either) for topic in topics.found)
    return [
        one
        for one in found
        if not any(topic.span.holds(one.spans[0].start) for topic in topics.found)
        and not (begins and one.listener.field.name not in heard.scene.graph.plan.kept)
        and not _only_mentioned(heard, one)
    ]


def _only_mentioned(heard: Situation, found: Found) -> bool:
    """ "How much is a filling?" does not choose one, and "by the way, it's Christmas" moves no booking."""
    sheet, kind, listener = heard.sheet, found.listener.field.kind, found.listener
    overwrites = listener.data is not None and not listener.context.asked and not sheet.signals_change
    question = next((span for span in sheet.questions if span.holds(found.spans[0].start)), None)
    if isinstance(kind, TextKind) or (not heard.active and heard.speech.has(ALTERS)):
        return False
    if question is None:
        return overwrites and not heard.active and (bool(sheet.leftover()) or "way" in heard.speech.words)
    if kind and isinstance(kind.element, ChoiceKind) and sheet.inquires(question):
        return True
    return overwrites and heard.question.kind != "consent" and bool(sheet.leftover(*question))
