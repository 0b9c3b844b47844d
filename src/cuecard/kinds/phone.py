"""Phone numbers, in E.164, heard whole or in pieces."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from .kind import Context, Kind, Mention, Reading, Sure
from .language.speech import Pattern, Speech
from .language.spelling import by_character, digits_at

LONGEST = 15  # digits in E.164
_ABOUT_A_PHONE = Pattern(r"phone|number|mobile|cell|reach me|call me")


@dataclass(frozen=True, kw_only=True)
class PhoneKind(Kind):
    echoed = True
    nouns = frozenset({"phon", "number", "cell", "mobil"})
    hint = "hint_digits"

    def find(self, speech: Speech, context: Context) -> Iterator[Mention]:
        for heard in (speech, *context.alternatives):
            for start, end, digits in _runs(heard):
                if number := e164(digits, context.region):
                    span = (start, end) if heard is speech else (0, len(speech))
                    yield Mention(*span, number, Sure.CERTAIN if heard is speech or context.asked else Sure.BARE)
                    return
        for start, end, digits in _runs(speech):
            announced = len(digits) > 5 and speech.has(_ABOUT_A_PHONE)
            # Asked for a phone number, "5:06" is three digits and no time.
            sure = (
                Sure.CERTAIN
                if context.asked and not speech.noun_at(end) and speech.at(start - 1) != "at"
                else Sure.BARE
            )
            yield Mention(start, end, digits, Sure.LIKELY if announced and sure == Sure.BARE else sure)

    def resolve(self, mentions: list[Mention], speech: Speech, context: Context) -> Reading | None:
        digits = "".join(mention.data for mention in mentions if not mention.rejected)
        if not digits:
            return None
        earlier = "" if speech.at(0) in ("no", "sorry") else context.parts or ""
        for attempt in (digits, earlier + digits):
            if number := e164(attempt, context.region):
                return Reading(number)
        joined = earlier + digits
        if len(joined.removeprefix("0")) >= (LONGEST if joined[0] == "+" else _usual_length(context.region)):
            return Reading(problem="not_a_phone")
        return Reading(problem="go_on", detail={"heard": by_character(joined)}, parts=joined)

    def say(self, value: str, context: Context) -> str:
        import phonenumbers

        number = phonenumbers.parse(value, context.region)
        local = number.country_code == phonenumbers.country_code_for_region(context.region)
        style = phonenumbers.PhoneNumberFormat.NATIONAL if local else phonenumbers.PhoneNumberFormat.INTERNATIONAL
        groups = re.findall(r"\+|\d+", phonenumbers.format_number(number, style))
        return ", ".join(map(by_character, groups)).replace("+,", "plus")


def _runs(speech: Speech) -> Iterator[tuple[int, int, str]]:
    index = 0
    while index < len(speech):
        digits, end = digits_at(speech, index)
        if digits and not (end == index + 1 and speech.words[index] in ("oh", "o") and len(speech) > 1):
            plus = speech.at(index - 1) in ("+", "plus")
            yield index - plus, end, "+" * plus + digits
        index = max(end, index + 1)


def e164(digits: str, region: str) -> str | None:
    """The number, once it is long enough to dial from anywhere."""
    if not 7 <= len(digits) <= 2 * LONGEST:
        return None
    import phonenumbers

    try:
        number = phonenumbers.parse(digits, region)
    except phonenumbers.NumberParseException:
        return None
    possible = phonenumbers.is_possible_number_with_reason(number) == phonenumbers.ValidationResult.IS_POSSIBLE
    country = phonenumbers.region_code_for_country_code(number.country_code or 0)
    whole = possible and len(str(number.national_number)) >= _usual_length(country)
    if whole or (possible and phonenumbers.is_valid_number(number)):
        return phonenumbers.format_number(number, phonenumbers.PhoneNumberFormat.E164)
    return None


def _usual_length(region: str) -> int:
    import phonenumbers

    example = phonenumbers.example_number_for_type(region, phonenumbers.PhoneNumberType.MOBILE)
    return len(str(example.national_number)) if example else LONGEST
