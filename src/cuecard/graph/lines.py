"""Everything that the agent says by itself. `Graph(lines={...})` rewords or translates any of it."""

import re
from collections.abc import Mapping, Sequence
from difflib import get_close_matches

from .errors import GraphError

# A list of wordings is used in turn.
DEFAULTS: dict[str, str | Sequence[str]] = {
    # Moving along
    "and": "and",
    "or": "or",
    "how_can_i_help": "How can I help?",
    "anything_else": "Is there anything else I can help with?",
    "goodbye": "Thanks for getting in touch. Goodbye!",
    "ask": "What is the {field}?",
    "heard": ["Got it, {values}.", "Okay, {values}."],
    "noted": ["Got it.", "Okay, noted."],
    "changed": "Okay, I've changed that to {values}.",
    "changed_field": "Okay, I've changed the {field}.",
    "list_now": "Okay, that's now {values}.",
    "kept": "Okay, I'll keep it as it was.",
    "choose": "I have {options}. Which would you like?",
    "no_more_options": "That's all I have.",
    "no_options": "I'm afraid I have nothing that fits.",
    "which": "Do you mean {options}?",
    "which_task": "Would you like to {options}?",
    "what_to_change": "What would you like to change?",
    "say_yes_or_no": "Please say yes, or tell me what to change.",
    "not_yet": "I haven't done it yet, because I want to be sure.",
    "been_a_while": "It's been a while, so I need to check that again before I go ahead.",
    "offer_cancel": "Shall I drop this?",
    "go_back": "Shall we go back to where we were?",
    "next_request": "Now for your other request.",
    "later_request": "I'll come to that next.",
    "talk": "What would you like to know?",
    "talk_more": "Is there anything else you'd like to know?",
    # Repairs
    "here": "I'm here.",
    "hello": "Hello!",
    "welcome": "You're welcome.",
    "hold": "Of course, take your time.",
    "dont_know": "That's all right.",
    "skipped": "No problem, we'll leave that out.",
    "why": "I need the {field} to finish this for you.",
    "why_in_general": "I'm only asking so that I get this right for you.",
    "restarted": "Okay, let's start again.",
    "cancelled": "Okay, I won't go ahead with that.",
    "already_confirmed": "What you've already confirmed still stands.",
    "going_through": "That's already going through, so let me finish it first.",
    "robot": "I'm an automated assistant.",
    "i_can": "I can help you {tasks}.",
    "no_answer": "I'm sorry, I don't have an answer to that.",
    "transfer": "Let me put you through to someone who can help.",
    "nobody": "I'm sorry, nobody is available to take over right now.",
    "call_instead": "Please call {number}.",
    "offer_person": "Would you like to speak to a person?",
    "missed": "Sorry, I didn't catch that.",
    "missed_again": "Sorry, I still didn't get that.",
    "stuck": "I'm sorry, I'm having trouble with this.",
    "missed_part": "I couldn't take in the rest of that.",
    "one_at_a_time": "Let's take them one at a time.",
    "earlier_item": "I can only change the last one. To change an earlier one, say start over.",
    "no_rush": "No problem, nothing has been done yet. Just say yes when you're ready.",
    "cannot": "I'm sorry, that's not something I can do myself.",
    "still_there": ["Are you still there?", "I can't hear anything."],
    "nobody_there": "I'll let you go for now. Please get in touch again any time. Goodbye!",
    "misheard": "Sorry about that.",
    "example": "You could say something like: {example}.",
    "hint_spell": "Could you spell it for me?",
    "hint_digits": "You can say it digit by digit, or type it on your keypad.",
    "hint_number": "You can say just the number, or type it on your keypad.",
    "hint_code": "Please say it one character at a time.",
    "hint_date": "Try it in just a few words.",
    "hint_choices": "The choices are {options}.",
    "hint_yes_no": "Please say yes or no, or press 1 for yes and 2 for no.",
    "hint_pick": "You can say the first or the last, or press its number.",
    # Values that cannot be used
    "which_day": "Which day would that be?",
    "which_time": "What time exactly?",
    "which_year": "And which year?",
    "go_on": "I have {heard} so far. What comes next?",
    "go_on_quietly": "Yes, and the rest?",
    "unclear_date": "I'm not sure I got that date right.",
    "which_surname": "And the last name?",
    "whose_name": "What is their name?",
    "no_such_day": "That date doesn't exist.",
    "in_the_past": "That has already passed.",
    "in_the_future": "That date needs to be in the past.",
    "outside_hours": "It needs to be between {start} and {end}.",
    "time_skipped": "The clocks go forward that night, so there is no {time}.",
    "whole_number": "I need a whole number.",
    "wrong_currency": "I need that in {currency}.",
    "wrong_period": "I need the amount for a whole {period}.",
    "not_a_phone": "That doesn't sound like a full phone number.",
    "not_an_email": "That doesn't sound like an email address.",
    "not_a_code": "That doesn't sound quite right.",
    "at_least": "It needs to be at least {limit}.",
    "at_most": "It can be at most {limit}.",
    "more_than": "It needs to be more than {limit}.",
    "less_than": "It needs to be less than {limit}.",
    "too_short": "I need a little more than that.",
    "too_long": "That's more than I can take.",
    "invalid": "I'm sorry, I can't use that.",
    # Slow work and failures
    "one_moment": "One moment, please.",
    "still_working": ["I'm still working on that.", "Thanks for waiting, it's taking a little longer."],
    "waiting": "I'm waiting to hear back on that, and I'll tell you as soon as I do.",
    "job_failed": "I'm sorry, I couldn't get that done just now.",
    "try_again": "Shall I try again?",
    "broken": "I'm sorry, something went wrong on my side.",
    "say_again": "I'm sorry, something went wrong on my side. Could you say that again?",
    "too_late": "That's already confirmed, so I can't change it myself.",
    "unknown_outcome": "I'm sorry, I can't tell whether that went through. Someone will need to check it.",
    "needs_checking": "I'm sorry, someone needs to check what has been done so far before we go on.",
    "went_through": "We've checked, and your earlier request did go through.",
    "did_not_go_through": "We've checked, and your earlier request did not go through.",
}
QUESTIONS = frozenset(
    {"which_day", "which_time", "which_year", "which_surname", "whose_name", "go_on"}
)  # problems that are asked, not stated
_SLOT = re.compile(r"\{(\w+)\}")


def fill(template: str, **values: str) -> str:
    """Fill `{name}` slots in one pass, so that braces in a caller's words stay as they are."""
    return _SLOT.sub(lambda slot: values.get(slot[1], slot[0]), template) if values else template


class Lines:
    def __init__(self, reworded: Mapping[str, str | Sequence[str]]) -> None:
        for name, line in reworded.items():
            if name not in DEFAULTS:
                close = get_close_matches(name, DEFAULTS, n=1)
                raise GraphError(
                    f"There is no built-in line {name!r}." + (f" Did you mean {close[0]!r}?" if close else "")
                )
            known = _SLOT.findall(" ".join(_wordings(DEFAULTS[name])))
            if unknown := [slot for slot in _SLOT.findall(" ".join(_wordings(line))) if slot not in known]:
                raise GraphError(f"The line {name!r} has no {{{unknown[0]}}}. Its default is {DEFAULTS[name]!r}.")
        self._lines = {name: _wordings(line) for name, line in {**DEFAULTS, **reworded}.items()}

    def __call__(self, name: str, turn: int = 0, /, **values: str) -> str:
        """A line by name. An author's own kind may give a sentence in place of a name."""
        wordings = self._lines.get(name, [name])
        return fill(wordings[turn % len(wordings)], **values)


def _wordings(line: str | Sequence[str]) -> list[str]:
    return [line] if isinstance(line, str) else list(line) or [""]
