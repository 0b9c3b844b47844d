"""Set phrases: the built-in repairs, signs of a correction, and words that change nothing."""

from cuecard.kinds import Pattern
from cuecard.kinds.language.lexicon import GLUE, stem


def phrase(*alternatives: str) -> Pattern:
    return Pattern("|".join(alternatives), figures=False)


_SOMEONE = (
    r"(?:(?:a|an|the|your|some) )?(?:(?:real|live|actual|human) )*(?:person|human(?: being)?|agent|operator"
    r"|receptionist"
    r"|representative|rep|someone|somebody|manager|supervisor|staff(?: member)?|member of staff|front desk|reception)"
)
_FAVOUR = r"(?:all )?(?:your|the) (?:help|time|assistance|service|patience|info|information|efforts?)(?: today)?"
_DEAR = r"(?: (?:man|mate|dude|buddy|pal|love|dear|guys|sir|maam))?"
PLEASANTRY = phrase(
    r"(?:how are (?:you|u)(?: doing| all| guys)?|hows (?:it|your day) going|hows your day|how (?:ya|you) doing)"
    r"(?: today| tonight| this (?:morning|afternoon|evening))?(?! (?:going|able|different|on|for|with|at|open))",
    r"(?:i )?hope (?:youre|you are|all is|alls) (?:all )?(?:doing |keeping )?(?:well|ok|okay|good)(?: today)?",
    r"(?:nice|good|pleased) to meet you|happy (?:new year|holidays)",
    r"(?:im )?(?:so )?sorry (?:(?:for|about) (?:all )?(?:the|any) (?:hassle|trouble|bother|confusion|inconvenience"
    r"|short notice)|to (?:bother|trouble) you|to be a (?:pain|bother))",
)
# These mean the same wherever they stand.
ANYWHERE = {
    "robot": phrase(
        r"(?:are you|is this|is that|youre|am i (?:talking|speaking|chatting) (?:to|with)) (?:just |really "
        r"|even )?(?:an? )?"
        r"(?:real |live |actual )?(?:robot|bot|chatbot|ai|machine|computer|recording|human|person|real"
        r"|automated)(?: being| system)?"
        r"(?: or (?:an? )?(?:real )?\w+)?",
        r"who am i (?:talking|speaking) (?:to|with)",
    ),
    "person": phrase(
        rf"(?:talk|speak|chat|talking|speaking) (?:to|with) {_SOMEONE}(?: else| real)?",
        rf"(?:(?:put|get|pass|connect|transfer|hand) me(?: through| over)?(?: to| with)?|give me) {_SOMEONE}",
        r"(?:want|need|like|get|have) (?:an? )(?:(?:real|live|actual) (?:person|human|agent)|human|operator"
        r"|representative)",
        r"transfer me|put me through",
    ),
    "restart": phrase(
        r"(?:start|begin) (?:all |it |this |that )?(?:over|again"
        r"|from (?:scratch|the (?:top|start|beginning)))(?: again)?"
    ),
    "why": phrase(
        r"why (?:do|would|did) (?:you|u|i) (?:even )?(?:need|want|have"
        r"|ask)(?: to (?:know|have|give you|tell you))?(?: (?:my|the|a) \w+(?: of birth| number| address)?)?",
        r"why (?:are you asking|is (?:that|this|it) (?:needed|necessary|important))(?: me)?(?: for)?(?: my \w+)?",
        r"what do you (?:need|want) (?:that|it|this|my \w+(?: \w+){0,2}) for|whats (?:that|this|it) for",
    ),
}
# These count only when nothing else of substance is said: "never mind, make it Friday" is a correction.
ALONE = {
    "one_more_thing": phrase(r"(?:theres )?(?:one more|another|one other|one last) (?:quick )?(?:thing|question)"),
    "hold": phrase(
        r"(?:hold|hang) on(?: an? (?:sec|second|minute|moment))?|bear with me"
        r"|wait(?: an? (?:sec|second|minute|moment))?|brb",
        r"good question",
        r"(?:just an?|one|give me (?:an?|one|two)|gimme an?) (?:sec|second|minute|min|moment|mo|tick)s?",
        r"(?:let me|lemme|i need to|i have to|ill) (?:just |quickly |go |go and )?(?:check|look|see|think|grab|find"
        r"|ask|get)"
        r"(?: (?:at |up |with |for |about )?(?:my \w+|it|that|a pen|the (?:calendar|diary))(?: up)?)?(?! an? )"
        r"(?: real quick| quickly| first)?",
    ),
    "not_yet": phrase(
        r"not (?:just )?(?:yet|now|right now)(?: \w+){0,12}|i (?:need|want|have) to (?:think|talk|ask)(?: \w+){0,8}"
    ),
    "repeat": phrase(
        r"(?:sorry )?what (?:day|date|time)(?: of the week)? (?:is|was) that(?: again)?",
        r"(?:say|repeat|read) (?:that|it|those|them|this|the \w+|all that)(?: back)?(?: again| one more time)?"
        r"|repeat(?: yourself)?",
        r"say again|come again|(?:i beg your )?pardon(?: me)?|excuse me|huh|one more time"
        r"|what (?:was that|did you (?:just )?say)(?: again)?",
        r"(?:didnt|did not|couldnt|cant|dont|do not) (?:quite )?(?:catch|hear|get|understand)(?: that| you| it)?",
        r"i missed that|what (?:were|was) (?:the|those|my) (?:options|choices|times|question)(?: again)?"
        r"|where were we|you broke up",
        r"(?<=^.)(?:(?:im |oh )?sorry|what|eh|again|sorry what|wait what)$",
    ),
    "dont_know": phrase(
        r"(?:dont|do not) (?:really |actually )?(?:know|remember|recall)|(?:not|never) (?:really |too |quite )?sure"
        r"|no (?:idea|clue)",
        r"dunno|idk|unsure|cant (?:remember|recall|say)|i forgot|i forget"
        r"|(?:dont|do not) have (?:one|it|that|any|an? \w+)",
        r"(?:rather|prefer) not(?: to)?(?: say)?|skip(?: that| it| this)?(?: one| question)?|pass|havent decided",
    ),
    "never_mind": phrase(
        r"never mind|nevermind",
        r"nvm|(?:leave|keep) (?:it|that)(?: as (?:it )?(?:is|was)| the same| alone)?"
        r"|(?:scratch|strike|undo|ignore) that",
    ),
    "cancel": phrase(
        r"forget (?:about )?(?:it|that|this|everything|the whole thing)"
        r"|(?:cancel|stop|quit|abort)(?: that| this| it| everything)?",
        r"dont bother|(?:ive )?changed? my mind"
        r"|(?:dont|do not) (?:want|need) (?:it|this|that|to(?: \w+ (?:it|that|anything))?)(?: any more| anymore"
        r"| after all)?",
    ),
    "goodbye": phrase(
        r"(?:good |bye )?bye|goodbye|(?:got to|gotta|have to) (?:go|run)"
        r"|have a (?:good|nice|great|lovely) (?:day|one|evening|weekend)|hang up|take care",
        r"(?:ill|i will|let me) (?:just |(?:\w+ ){1,4}and )?(?:call|ring|phone) (?:you )?(?:back"
        r"|again)(?: [\w:]+){0,4}",
    ),
    "that_is_all": phrase(
        r"(?:thats|that is|that will be|thatll be|that was|that should be) (?:all|everything|it"
        r"|the lot)(?: for (?:now|today))?(?: i need(?:ed)?)?",
        r"(?:thatll|that will|that should) do(?: it)?"
        r"|just (?:the|that|this) one(?! (?:year|month|week|day|night|hour))|no more(?: \w+)?",
        r"(?:dont|do not|wont) need anything (?:else|more)",
        r"nothing(?: else| more)?|(?:im|i am|were|we are) (?:all )?(?:set|done|good|fine|ok|okay|finished)"
        r"|all (?:set|done|good)|see (?:you|ya)(?: then| soon| later)?",
    ),
    "person": phrase(rf"(?<=^.)(?:just )?{_SOMEONE}(?: please| now)?$|customer (?:service|support)"),
    "help": phrase(
        r"(?<=^.)help(?: me)?(?: please)?$|what (?:can you do|can you help(?: me)? with"
        r"|are (?:the|my) (?:options|choices)|do you mean|can i say)",
        r"like what|such as|what (?:kinds?|types?|sorts?|options|\w+s) (?:do you have|are there)"
        r"|what (?:do you have|have you got)$|any suggestions",
    ),
    "hello": phrase(
        r"hello|hi|hey|hiya|good (?:morning|afternoon|evening)|(?:are )?you (?:still )?there|any(?:one|body) there"
        r"|can you hear me",
        PLEASANTRY.source,
    ),
    "thanks": phrase(
        r"(?:(?:many )?thanks|thank (?:you|u))"
        r"(?: (?:ever )?(?:so|very) (?:very )?much| a (?:lot|million|bunch|ton)| again| heaps| loads| kindly| indeed)*"
        rf"(?: for (?:{_FAVOUR}|helping(?: me)?(?: out)?|everything|sorting (?:that|it)(?: out)?))?{_DEAR}",
        r"(?:very )?much (?:appreciated|obliged)|youre (?:a (?:star|lifesaver|legend|gem)|the best)",
        rf"(?:thx|cheers|ta){_DEAR}|appreciate (?:it|that|{_FAVOUR})",
        r"youve been (?:very |so |really |a )?(?:helpful|great(?: help)?)",
    ),
}
ANY_ALONE = phrase(*(pattern.source for pattern in ALONE.values()))
# For the encoder, which catches the wordings that the patterns do not.
REPAIR_EXAMPLES = {
    "person": ["I want to talk to a real person", "Is there a human who can help me?"],
    "robot": ["Am I talking to a machine?"],
    "repeat": ["Could you say that again?", "I didn't hear what you said"],
    "hold": ["Give me a minute while I find it"],
    "restart": ["Let's start from the beginning"],
}

SIGN = phrase(
    r"actually|instead|rather|reschedule|sorry|oops|wait|no|nope|nah|not|but|meant|mean|change|changed|switch|move|swap|correction|wrong",
    r"mistake|misspoke|typo|make (?:it|that|this)|(?:how|what) about|what if"
    r"|(?:can|could) (?:we|you|i) (?:do|make|try|have|get|come)|lets (?:do|say|try|go)",
    r"(?:should|needs to) be|second thoughts?|prefer|better|never mind|(?:scratch|strike) that|i said|after all",
    r"(?:ok|okay|then|well) (?:say|try)|an (?:extra|additional) (?:night|day)",
)
ANOTHER = phrase(
    r"another(?! (?:day|time|date))|one more|a second (?:one|\w+)|also|as well|additional"
    r"|new (?:one|appointment|booking|order)"
)
WANTS_CHANGE = phrase(
    r"change|different|another|other|wrong|incorrect|fix|correct the|update|(?:not|isnt) (?:right|correct|my)"
    r"|misspelled|switch"
)
# Asking to alter something that exists, which must never be taken as asking for a new one.
ALTERS = phrase(
    r"cancel|reschedule|postpone|rebook|(?:change|move|switch|amend|modify|push|shift) (?:my|our|the|it|that)",
    r"different|wrong|(?:add|drop|remove)(?! another)",
)
NEGATION = frozenset("not cant cannot dont doesnt wont isnt never unless except".split())
WEIGHTY = NEGATION | {"open", "opens", "opening"}  # never filler, whatever their stem

_EVERYDAY = """
    able absolutely ahead appointment appt appreciate arrange arrive attend availability available awesome believe
    book booked brilliant call care certainly change chance check choice come confirm convenient cool correct course
    date day definitely dear do done earliest else everything exactly excellent fantastic fit free give glad guess
    happy help hope hoping ideal interested keep kindly know later look lot love lovely make mean meant mind month
    morning afternoon evening much name nice okey one opening option order pick place plan prefer preferred put
    realize request reservation reserve said say schedule see session set shall slot sometime spot start super
    suppose take tell thing think thought time total try type use visit wanna wanted way wish wonder wonderful wow
    yea ya nah oops wait whoops move switch meet meeting lunch dinner night space room group size may mistake listed
    accommodate seat seating number find likely idea guys probably oof hoping pop sort pretty together urgently
    immediately shoot continue apologies terribly anytime anyways gotta id lemme mhm kind sort pm am table party
    under myself made currently already new there
    """
FILLER = frozenset(map(stem, [*GLUE, *_EVERYDAY.split(), "#", "@", "&"]))


def is_filler(word_stem: str) -> bool:
    return word_stem in FILLER
