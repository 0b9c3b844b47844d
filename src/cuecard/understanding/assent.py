"""Yes and no, and the stricter question of whether a yes is consent."""

from typing import Literal

from cuecard.kinds.language.lexicon import stem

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
    bunch nicely ta cheers mate many all ll completely entirely permission instructed requested asked question guys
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


def is_unconditional(sheet: Sheet, read_back: frozenset[str]) -> bool:
    """Whether all that is said beside a yes is agreement, the read-back's own words, or a request for information."""
    speech = sheet.speech
    for match in speech.find(_DOUBT):
        said = match.found[0]
        its_own_verb = said in _VERBS and stem(said) in read_back
        # "Yes, but where do I park?" agrees. "Yes, but how much is it?" may not.
        only_asks = (
            said in ("but", "however")
            and any(q.start == match.end for q in sheet.questions)
            and _PRICE.isdisjoint(speech.stems)
        )
        wonders = (
            said in ("not", "dont", "if", "available", "before", "other")
            and (sheet.in_question(match.start) or bool(sheet.questions))
            and _informative(sheet, match.start)
        )
        wonders |= said == "dr" and sheet.in_question(match.start) and _informative(sheet, match.start)
        if sheet.is_free(match.start, match.end) and not (
            its_own_verb or only_asks or (wonders and match.start > sheet.questions[0].start)
        ):
            return False
    if not all(_asks_for_information(sheet, span) for span in sheet.questions):
        return False
    asked = sheet.questions[0].start if sheet.questions else len(speech)
    agreed = next((index for index in sheet.sentence_starts), len(speech)) - 1
    # A later sentence that wants an address or a number is no condition, however it is put.
    return all(
        speech.stems[index] in _AGREEABLE or speech.stems[index] in read_back or speech.stems[index] in _INFORMATION
        for index in sheet.leftover()
        if not sheet.in_question(index) and not (_informative(sheet, index) and (index > asked or index > agreed))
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
