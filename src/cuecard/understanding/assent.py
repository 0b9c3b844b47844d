"""Yes and no, and the stricter question of whether a yes is consent."""

from typing import Literal

from cuecard.kinds.language.lexicon import stem
from cuecard.kinds.language.speech import Match

from .phrases import phrase
from .sheet import Sheet, Span

_HARMLESS = phrase(r"no (?:problem|problems|worries|changes?|doubt)|why not|not a problem|cant wait|not bad|dont mind")
_YES = phrase(
    r"y+e+s+|yeah?|yah?|yep|yup|yeh|yas|aye|y|sure|ok|okay|okey|k|kk|alright|all right|correct|exactly|absolutely"
    r"|definitely",
    r"certainly|indeed|affirmative|confirm|confirmed|granted|assent|accept|nice|agreed?|approved?|proceed|of course"
    r"|uh huh|mhm|mm hmm|true|deal",
    r"perfect|smashing|grand|splendid|sweet|marvellous|great|excellent|wonderful|fantastic|awesome|brilliant|lovely"
    r"|super|cool|terrific|ideal|fine|(?:thats|is) right|right(?! now| away)"
    r"|(?<!im )(?<!am )good(?! morning| afternoon| evening| bye)",
    r"please do|go (?:ahead|for it|on)|(?:do|book|reserve|schedule|send|place|submit) it(?! (?:at|on|for|in|with) )"
    r"|lets do (?:it|that|this)|lock it in|sign me up",
    r"(?:that|it|this|thatll|itll) (?:will |would |should |does |all )?(?:works?|do|suits?)|works for me"
    r"|sounds like a plan|spot on|you bet",
    r"(?:thats|that is) (?:it|the one|what i)|you(?:ve)? got (?:it|(?:all (?:of )?)?(?:that|it|everything) right)"
    r"|(?<=^.)(?:it is|i do|i am|i have|i would|we do|we are|please)$",
    r"si|oui|ja|sim|claro|vale|daccord|genau|haan",
)
_NO = phrase(
    r"no+|nope|nah|naw|negative|n$|nein|non|nao|nahi|wrong|incorrect|false|never(?! mind)",
    r"(?:not|isnt|aint) (?:quite |really |at all |exactly )?(?:right|correct|it|good|ok|okay|fine|true|yet|now|today"
    r"|really|quite|exactly|what i|this time|at all)",
    r"(?:doesnt|does not|wont|will not|dont|do not) (?:really )?(?:work|suit|think so|book|do|want)"
    r"|(?:absolutely|definitely|certainly|of course|afraid|rather|better) not",
    r"(?:dont|do not) \w+ (?:it|that|them)",
    r"(?<=^.)(?:i dont|i do not|im not|i am not|i havent|we dont|it isnt|dont)$",
)
_THANKS = phrase(r"thanks|thank you")
_THROAT = frozenset("ok okay k right alright so um uh oh and well thanks thank you hmm".split())
_AGAIN = frozenset({"again", "was", "did", "which", "repeat"})
_PRICE = frozenset(map(stem, "much cost price fee pay charge insurance cover free".split()))
# Beside a yes, any of these may be a change or a condition.
_DOUBT = phrase(
    r"but|however|though|although|except|unless|provided|providing|assuming|suppose|long as|depends?|depending|only"
    r"|maybe|perhaps",
    r"(?<!know )(?<!wondering )(?<!ask )(?<!me )(?<!and )(?<!out )(?<!see )if"
    r"(?! (?:you (?:would|could|can|please|dont mind)|possible))",
    r"actually|instead|rather|wait|hold|hang|sorry|change|switch|move|swap|reschedule|cancel|make (?:it|that)|prefer"
    r"|different|another",
    r"earlier|later|sooner|other|else|first|dr|before|after(?! that)|not|dont|cant|wont|never|no|probably|might"
    r"|anyway|available(?! services)|whatever",
    r"for (?:my|our|his|her|a|two|both)(?! reference| records)|(?:with|see) (?:a |the )?doctor|(?:how|what) about"
    r"|are you sure|as if|yeah right",
)
_INFORMATION = frozenset(
    map(
        stem,
        """
    address number phone telephone contact location located directions rating rated review confirmation receipt
    reminder email text details information info name price cost website city digits specialty know tell park
    parking reach find call offer provide services perform
    """.split(),
    )
)
_REQUESTS = ("can", "could", "may", "would", "will", "give", "get", "send", "text", "email")
_AGREEABLE = frozenset(
    map(
        stem,
        """
    all everything look seem really very totally quite much appointment booking reservation order time date detail
    information info plan need want go see there then thing made correctly please kindly appreciate help sir maam
    forward way also one say said like love nice think believe guess bye goodbye set make keep finally got what lot
    bunch case nicely ta cheers mate many all ll completely entirely permission instructed requested asked question guys
    book reserve schedule wanted sounds suit choice idea enough fit ahead happy glad pleased desire wish mean
    """.split(),
    )
)

Answer = Literal["yes", "no"]


def yes_or_no(sheet: Sheet, *, read_back: bool = False) -> Answer | None:
    """The plain answer, outside any question of the caller's own. "Yeah, no" is a no."""
    speech = sheet.speech
    harmless = [match for match in speech.find(_HARMLESS) if sheet.is_free(match.start, match.end)]
    for match in harmless:
        sheet.mark(match.start, match.end)
    noes = [m for m in speech.find(_NO) if sheet.is_free(m.start, m.end) and not sheet.in_question(m.start)]
    for match in noes:
        sheet.mark(match.start, match.end)
    yeses = [m for m in speech.find(_YES) if sheet.is_free(m.start, m.end) and not sheet.in_question(m.start)]
    # "The right one" and "a good dentist" are no answers.
    for match in yeses:
        sheet.mark(match.start, match.end)
    yeses = [
        m
        for m in yeses
        if speech.at(m.start - 1) not in ("the", "a", "to", "not")
        or speech.at(m.end) in ("idea", "plan", "time", "choice")
    ]
    thanked = read_back and speech.match(_THANKS, 0)
    if noes:
        takes_it_back = yeses and yeses[-1].start > noes[-1].start and speech.words[yeses[-1].start].startswith("ye")
        return None if takes_it_back else "no"
    return "yes" if yeses or harmless or thanked else None


def is_unconditional(sheet: Sheet, read_back: frozenset[str], *, paused: bool) -> bool:
    """Whether all that is said beside a yes is agreement, the read-back's own words, or a request for information."""
    speech = sheet.speech
    if any(
        sheet.is_free(match.start, match.end) and not _is_harmless(sheet, match, read_back)
        for match in speech.find(_DOUBT)
    ):
        return False
    if not all(_asks_for_information(sheet, span) for span in sheet.questions):
        return False
    # "Okay" may only clear the throat: after "hold on", or before a question about the booking itself.
    agreement = speech.words[: sheet.questions[0].start] if sheet.questions else speech.words
    wavers = sheet.questions and not (_PRICE | _AGAIN).isdisjoint(speech.stems)
    only_thanks = not sheet.questions and {"thanks", "thank", "you"}.issuperset(speech.words)
    if (_THROAT.issuperset(agreement) and (paused or wavers or only_thanks)) or (
        len(speech) == 1 and "?" in speech.text
    ):
        return False
    # A later sentence that wants an address or a number is no condition, however it is put.
    later = min([span.start for span in sheet.questions] + sheet.sentence_starts + [len(speech)])
    known = _AGREEABLE | _INFORMATION | read_back
    return all(
        speech.stems[index] in known or sheet.in_question(index) or (index >= later and _informative(sheet, index))
        for index in sheet.leftover()
    )


def _is_harmless(sheet: Sheet, doubt: Match, read_back: frozenset[str]) -> bool:
    said = doubt.found[0]
    if said in _VERBS:
        return stem(said) in read_back
    if said in ("but", "however"):
        # "Yes, but where do I park?" agrees. "Yes, but how much is it?" may not.
        return any(span.start == doubt.end for span in sheet.questions) and _PRICE.isdisjoint(sheet.speech.stems)
    inside = bool(sheet.questions) and doubt.start > sheet.questions[0].start
    return (
        said in ("not", "dont", "if", "available", "before", "other", "dr")
        and inside
        and _informative(sheet, doubt.start)
    )


_VERBS = ("cancel", "move", "change", "switch", "reschedule")


def _informative(sheet: Sheet, index: int) -> bool:
    return not _INFORMATION.isdisjoint(sheet.speech.stems[max(index - 4, 0) : index + 5])


def _asks_for_information(sheet: Sheet, span: Span) -> bool:
    speech = sheet.speech
    stems = speech.stems[span.start : span.end]
    if speech.words[span.start] not in _REQUESTS:
        return True
    if not {"back", "think"}.isdisjoint(stems):
        return False
    goes_ahead = not sheet.leftover(*span) and not {"book", "confirm", "ahead", "do"}.isdisjoint(stems)
    about_others = speech.at(span.start + 1) in ("they", "he", "she", "the", "there")
    return goes_ahead or about_others or not _INFORMATION.isdisjoint(stems)
