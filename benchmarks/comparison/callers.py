"""A caller who follows a public dialogue, and leaves it only to answer what the agent actually asks."""

import re

from . import flow
from .dialogues import NO, REQUEST, YES, plainly

MENTIONS = {"city": "|".join(flow.CITIES), "day": r"March \d+", "time": r"\b\d+(?::\d\d)? [AP]M"}
# The first pattern that the agent's last sentence matches says what it asks for.
QUESTIONS = {
    "consent": r"shall i book|confirm|say yes|(correct|right)\?",
    "decline": r"to a person|drop this",
    "check": r"do you mean|did you say",
    "accept": r"go back|would you like to book",
    "change": r"to change",
    "city": r"\b(city|office|location)\b.*\?",
    "day": r"\b(day|date)\b.*\?",
    "time": r"\btime\b.*\?",
    "request": r"how can i help|anything else",
}


def last_sentence(reply):
    return re.split(r"(?<=[.?!])\s+", reply)[-1]


def asked_for(reply):
    return next((name for name, pattern in QUESTIONS.items() if re.search(pattern, last_sentence(reply), re.I)), None)


class Caller:
    def __init__(self, dialogue):
        self.lines, self.said = list(dialogue), []
        self.wants, self.heard, self.booked = {}, {}, False

    def answer(self, reply):
        """The next line, or None to hang up."""
        for field, pattern in MENTIONS.items():
            if found := re.findall(pattern, reply):
                self.heard[field] = found[-1]
        self.booked |= flow.BOOKED in reply
        return None if flow.GOODBYE in reply else self._choose(reply)

    def say(self, line):
        if self.lines and line is self.lines[0]:
            self.lines.pop(0)
        self.said.append(line)
        self.wants |= line.values

    def _choose(self, reply):
        asked, upcoming = asked_for(reply), next(iter(self.lines), None)
        if self.booked or not self.said:
            return upcoming
        if asked in self.wants:
            return plainly(asked, self.wants[asked])
        wrong = self._misheard()
        if asked == "check" and " or " in last_sentence(reply):
            field = next((name for name in self.wants if re.search(MENTIONS[name], last_sentence(reply))), None)
            return plainly(field, self.wants[field]) if field else NO
        if wrong and asked in ("consent", "check", "change"):
            return plainly(wrong, self.wants[wrong], "No, ")
        if asked == "consent" and not any("yes" in line.acts for line in self.lines):
            return YES
        return {"check": YES, "accept": YES, "decline": NO, "request": REQUEST}.get(asked, upcoming)

    def _misheard(self):
        for field, value in self.wants.items():
            words = flow.spoken(field, value)
            if self.heard.get(field, words) not in (words, words.replace(":00", "")):
                return field
        return None
