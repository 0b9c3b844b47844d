"""Yes and no, and the stricter question of whether a yes is consent."""

from typing import Literal

from cuecard.kinds.language.lexicon import stem

from .phrases import phrase
from .sheet import Sheet, Span

_HARMLESS = phrase(r"no (?:problem|problems|worries|changes?|doubt)|why not|not a problem|cant wait|not bad|dont mind")
_YES = phrase(
    r"y+e+s+|yeah?|yah?|yep|yup|yeh|yas|aye|y|sure|ok|okay|okey|k|kk|alright|all right|correct|exactly|absolutely|definitely",
    r"certainly|indeed|affirmative|confirm|confirmed|agreed?|approved?|proceed|of course|uh huh|mhm|mm hmm|true|deal",
    r"perfect|great|excellent|wonderful|fantastic|awesome|brilliant|lovely|super|cool|terrific|ideal|fine|right(?! now| away)|(?<!im )(?<!am )good(?! morning| afternoon| evening| bye)",
    r"please do|go (?:ahead|for it|on)|(?:do|book|reserve|schedule|send|place|submit) it|lets do (?:it|that|this)|lock it in|sign me up",
    r"(?:that|it|this|thatll|itll) (?:will |would |should |does |all )?(?:works?|do|suits?)|works for me|sounds like a plan|spot on|you bet",
    r"(?:thats|that is) (?:it|the one|what i)|you(?:ve)? got it|(?<=^.)(?:it is|i do|i am|i have|i would|we do|we are|please)$",
    r"si|oui|ja|sim|claro|vale|daccord|genau|haan",
)
_NO = phrase(
    r"no+|nope|nah|naw|negative|n$|nein|non|nao|nahi|wrong|incorrect|false|never(?! mind)",
    r"(?:not|isnt|aint) (?:quite |really |at all |exactly )?(?:right|correct|it|good|ok|okay|fine|true|yet|now|today|really|quite|exactly|what i|this time|at all)",
    r"(?:doesnt|does not|wont|will not|dont|do not) (?:really )?(?:work|suit|think so|book|do|want)|(?:absolutely|definitely|certainly|of course|afraid|rather|better) not",
    r"(?<=^.)(?:i dont|i do not|im not|i am not|i havent|we dont|it isnt|dont)$",
)
# Beside a yes, any of these may be a change or a condition.
_DOUBT = phrase(
    r"but|however|though|although|except|unless|provided|providing|assuming|suppose|long as|depends?|depending|only|maybe|perhaps",
    r"(?<!know )(?<!wondering )(?<!ask )(?<!me )(?<!and )(?<!out )(?<!see )if(?! (?:you (?:would|could|can|please|dont mind)|possible))",
    r"actually|instead|rather|wait|hold|hang|sorry|change|switch|move|swap|reschedule|cancel|make (?:it|that)|prefer|different|another",
    r"earlier|later|sooner|other|else|first|before|after(?! that)|not|dont|cant|wont|never|no|probably|might|anyway|available(?! services)|whatever",
    r"for (?:my|our|his|her|a|two|both)(?! reference| records)|(?:with|see) (?:dr|doctor)|(?:how|what) about|are you sure|as if|yeah right",
)
_INFORMATION = frozenset(
    map(stem, """address number phone telephone contact location located directions rating rated review confirmation receipt
    reminder email text details information info name price cost website city digits specialty know tell park parking
    reach find offer provide services perform""".split())
)
_REQUESTS = ("can", "could", "may", "would", "will", "give", "get", "send", "text", "email")
_AGREEABLE = frozenset(
    map(stem, """all everything look seem really very totally quite much appointment booking reservation order time date
    detail information info plan need want go see there then thing made correctly please kindly appreciate help sir maam
    forward way also one say said like love nice think believe guess bye goodbye set make keep finally got what lot bunch
    many book reserve schedule wanted sounds suit choice idea enough fit ahead happy glad pleased desire wish mean""".split())
)

Answer = Literal["yes", "no"]


def yes_or_no(sheet: Sheet) -> Answer | None:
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
    yeses = [m for m in yeses if speech.at(m.start - 1) not in ("the", "a", "to", "not") or speech.at(m.end) in ("idea", "plan", "time", "choice")]
    for match in yeses:
        sheet.mark(match.start, match.end)
    if noes:
        takes_it_back = yeses and yeses[-1].start > noes[-1].start and speech.words[yeses[-1].start].startswith("ye")
        return None if takes_it_back else "no"
    return "yes" if yeses or harmless else None


def is_unconditional(sheet: Sheet, read_back: frozenset[str]) -> bool:
    """Whether all that is said beside a yes is agreement, the read-back's own words, or a request for information."""
    speech = sheet.speech
    for match in speech.find(_DOUBT):
        if sheet.is_free(match.start, match.end) and not read_back.issuperset(speech.stems[match.start : match.end] if match.found[0] in _VERBS else ["-"]):
            return False
    if not all(_asks_for_information(sheet, span) for span in sheet.questions):
        return False
    asked = sheet.questions[0].start if sheet.questions else len(speech)
    # Once they have turned to questions, a further sentence counts only if it could be about the booking.
    return all(
        speech.stems[index] in _AGREEABLE or speech.stems[index] in read_back or speech.stems[index] in _INFORMATION
        for index in sheet.leftover()
        if not sheet.in_question(index) and (index < asked or not _informative(sheet, index))
    )


_VERBS = ("cancel", "move", "change", "switch", "reschedule")


def _informative(sheet: Sheet, index: int) -> bool:
    return not _INFORMATION.isdisjoint(sheet.speech.stems[max(index - 4, 0) : index + 5])


def _asks_for_information(sheet: Sheet, span: Span) -> bool:
    speech = sheet.speech
    if speech.words[span.start] not in _REQUESTS or not sheet.leftover(*span):
        return True
    about_others = speech.at(span.start + 1) in ("they", "he", "she", "the", "there")
    return about_others or not _INFORMATION.isdisjoint(speech.stems[span.start : span.end])
