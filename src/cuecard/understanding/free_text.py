"""When a free-text field is open, almost anything could be its answer. These are the words that are not."""

from cuecard.engine.commands import Command, Either, No, Repair, Set, Yes
from cuecard.kinds import Sure
from cuecard.kinds.language.lexicon import GLUE, lexicon
from cuecard.kinds.text import TextKind

from .assent import yes_or_no
from .phrases import phrase
from .sheet import Sheet
from .situation import Situation

_ASKS_THE_AGENT = phrase(
    r"(?:how (?:much|long|many|soon)|what|when|where|who|why|how) (?:is|are|does|do|will|would|can) (?:this|it|that"
    r"|you|your|all this)",
    r"(?:do|can|could|will|would|are) you",
)
_AFTERTHOUGHT = phrase(
    r"(?:(?:oh|um|no|wait|sorry|hang on) )*(?:actually|sorry|wait|oh and|oh also|i meant|i forgot)(?: also| and"
    r"| actually)?"
)
_INTRODUCES = phrase(r"(?:hi|hello|hey)(?: there)? (?:im|i am|this is|its|my names?(?: is)?) (?P<name>\w+)(?: \w+)?$")
_WHO = frozenset({"who", "nam", "yourself"})
_CONTRADICTS = phrase(r"no(?: no)? (?:its|it is|it should be|i said|make it|make that)(?! not| fine| ok| all)")
_ADDS = phrase(r"too|as well|also|and")
_NOTHING = phrase(r"(?:no )?(?:nothing|none|n a|na|no)(?: else| really| to add| thanks| thank you)*$")


def not_an_answer(heard: Situation) -> Command | None:
    speech, asked, flow = heard.speech, heard.asked, heard.scene.state.flow
    assert asked and flow
    if speech.match(_NOTHING, 0) and asked.field.nullable:
        return Repair("dont_know")
    if all(word in GLUE for word in speech.words) or (len(speech) <= 3 and not Sheet(speech).leftover()):
        answer = yes_or_no(Sheet(speech))
        if answer or all(word in GLUE - {"me", "us", "now"} for word in speech.words):
            return Yes() if answer == "yes" else No() if answer else Repair("carry_on")
    if (me := speech.match(_INTRODUCES, 0)) and me["name"] in lexicon().given and not _WHO & heard.asked_words:
        return Repair("hello")
    texts = [one for one in heard.listeners if isinstance(one.field.kind, TextKind) and one.active and one.data]
    names_a_field = any(
        mention.start for one in texts if one.field.kind for mention in one.field.kind.find(speech, one.context)
    )
    texts.sort(key=lambda one: flow.values[one.field.name].order)
    if texts and not names_a_field and (no := speech.match(_CONTRADICTS, 0)) and no.end < len(speech):
        words = speech.quote(no.end, len(speech))
        earlier = [Set(one.field.name, words, words, correction=True) for one in texts[-3:]]
        return Either([*earlier, Set(asked.field.name, speech.text, speech.text)])
    opener = speech.match(_AFTERTHOUGHT, 0)
    if opener and texts and opener.end < len(speech) and not names_a_field:
        # It may belong to the last answer, and only the caller knows.
        last = texts[-1]
        words = speech.quote(opener.end, len(speech))
        amended = f"{last.data}; {words}" if speech.has(_ADDS) else words
        return Either([Set(last.field.name, words, amended, correction=True), Set(asked.field.name, words, words)])
    return None


def asks_the_agent(heard: Situation) -> bool:
    """ "How much will this cost?" is no goal, unless the field is there to take the caller's question."""
    kind = heard.asked_kind
    takes_questions = isinstance(kind, TextKind) and (
        kind.opening or not {"question", "ask", "messag"}.isdisjoint(kind.about.words | heard.asked_words)
    )
    opens = next((index for index, word in enumerate(heard.speech.words) if word not in _LEAD_IN), 0)
    if any(
        mention.sure > Sure.BARE
        for one in heard.listeners
        if isinstance(one.field.kind, TextKind)
        for mention in one.field.kind.find(heard.speech, one.context)
    ):
        return False
    return not takes_questions and heard.speech.match(_ASKS_THE_AGENT, opens) is not None


_LEAD_IN = ("um", "oh", "wait", "sorry", "and", "but", "so", "ok", "okay", "hey", "first", "well")
