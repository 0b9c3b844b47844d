"""Sums of money."""

from collections.abc import Iterator
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property

from pydantic import BaseModel, ConfigDict

from .kind import Context, Kind, Mention, Reading, Sure
from .language.speech import Pattern, Speech
from .number import AMOUNT, amount

_SYMBOLS = {"USD": "$", "CAD": "$", "AUD": "$", "NZD": "$", "GBP": "£", "EUR": "€", "INR": "₹"}
_NAMES = {"dollar": "$", "buck": "$", "pound": "£", "quid": "£", "euro": "€", "rupee": "₹"}
_BY_REGION = {"US": "USD", "CA": "CAD", "AU": "AUD", "NZ": "NZD", "GB": "GBP", "IN": "INR"}
_UNIT = rf"[$£€₹]|(?:{'|'.join(_NAMES)})s?|{'|'.join(_SYMBOLS).lower()}"
_SUM = Pattern(
    rf"(?:(?P<lead>[$£€₹])~)?{AMOUNT}(?:~(?P<unit>{_UNIT})(?:(?:~and)?~(?P<cents>\d\d?)(?:~(?:cents?|pence|p)|$))?)?"
    r"(?P<small>~(?:cents|pence))?"
)


_RATE = Pattern(r"(?:a |an |per |each |every )(?P<period>year|annum|month|week|day|hour)")
_THOUSANDS = Pattern(r"\d+000|\d+ (?:k|grand|1000)")
_NOTHING = Pattern(r"nothing|none|zero|nil|no \w+s", figures=False)
_A_YEAR = {"year": 1, "month": 12, "week": 52}


class Money(BaseModel):
    """An amount in a currency. It compares with plain numbers, so `Ask(..., ge=500)` works."""

    model_config = ConfigDict(frozen=True, defer_build=True)

    amount: Decimal
    currency: str

    def _other(self, other: "Money | Decimal | float") -> Decimal | float:
        if isinstance(other, Money) and other.currency != self.currency:
            raise TypeError(f"Cannot compare {self.currency} with {other.currency}")
        return other.amount if isinstance(other, Money) else other

    def __lt__(self, other: "Money | Decimal | float") -> bool:
        return self.amount < self._other(other)

    def __le__(self, other: "Money | Decimal | float") -> bool:
        return self.amount <= self._other(other)

    def __gt__(self, other: "Money | Decimal | float") -> bool:
        return self.amount > self._other(other)

    def __ge__(self, other: "Money | Decimal | float") -> bool:
        return self.amount >= self._other(other)

    def __str__(self) -> str:
        figure = f"{self.amount:,.0f}" if self.amount == int(self.amount) else f"{self.amount:,.2f}"
        return f"{_SYMBOLS[self.currency]}{figure}" if self.currency in _SYMBOLS else f"{figure} {self.currency}"


@dataclass(frozen=True, kw_only=True)
class MoneyKind(Kind):
    currency: str | None = None  # by default the locale's; a sum in any other is turned down

    hint = "hint_number"

    def __post_init__(self) -> None:
        if self.currency and not (len(self.currency) == 3 and self.currency.isupper()):
            raise ValueError(f"currency={self.currency!r} must be a three-letter code such as 'USD'")

    def _currency(self, context: Context) -> str:
        return self.currency or _BY_REGION.get(context.region, "EUR")

    def find(self, speech: Speech, context: Context) -> Iterator[Mention]:
        currency = self._currency(context)
        if context.asked and len(speech) <= 5 and speech.has(_NOTHING):
            yield Mention(0, len(speech), Money(amount=Decimal(0), currency=currency), Sure.BARE)
        for match in speech.find(_SUM):
            unit, after = match["lead"] or match["unit"], speech.at(match.end)
            total = amount(match) / (100 if match["small"] else 1) + Decimal(match["cents"] or 0) / 100
            rate = speech.match(_RATE, match.end)
            if unit and _NAMES.get(unit.removesuffix("s"), unit.upper()) not in (currency, _SYMBOLS.get(currency)):
                yield Mention(match.start, match.end, Reading(problem="wrong_currency", detail={"currency": currency}))
            elif rate:
                yield Mention(
                    match.start,
                    rate.end,
                    self._for_our_period(total, rate["period"], currency),
                    Sure.CERTAIN if self._period else Sure.LIKELY,
                )
            elif unit or match["small"]:
                yield Mention(match.start, match.end, Money(amount=total, currency=currency))
            elif after.isdigit() and not speech.pauses_at(match.end) and total < 100:
                # "Twelve fifty" is 12.50 or 1,250, and "fifty two five" is 52,500.
                both = [total + Decimal(after) / 100, total * 100 + Decimal(after)]
                sums = both if len(after) > 1 else [total * 1000 + 100 * Decimal(after)]
                yield Mention(
                    match.start,
                    match.end + 1,
                    Reading(options=[Money(amount=one, currency=currency) for one in sums]),
                    Sure.BARE,
                )
            elif not (speech.noun_at(match.end) and after.endswith("s")):
                large = (total >= 2100 or match["scale"]) and total < 10**7
                value: Money | Reading = Money(amount=total, currency=currency)
                last = context.current or context.cleared
                if (
                    0 < total < 1000
                    and (self._period == "year" or (last and last >= 1000) or speech.has(_THOUSANDS))
                    and not match["scale"]
                ):
                    value = Reading(options=[Money(amount=total * 1000, currency=currency)])  # "make it fifteen"
                yield Mention(match.start, match.end, value, Sure.LIKELY if large else Sure.BARE)

    def resolve(self, mentions: list[Mention], speech: Speech, context: Context) -> Reading | None:
        sums = [mention for mention in mentions if isinstance(mention.data, Money) and not mention.rejected]
        if len(sums) > 1 and "plus" in speech.words[sums[0].end : sums[-1].start]:
            total = sum((mention.data.amount for mention in sums), Decimal())
            return Reading(options=[Money(amount=total, currency=self._currency(context))])
        return super().resolve(mentions, speech, context)

    @cached_property
    def _period(self) -> str:
        """What the field is a rate for, if it is one: "year" for a yearly income."""
        described = " ".join([self.about.question.lower(), *self.about.words]).replace("annual", "year")
        return next((period for period in _A_YEAR if period in described), "")

    def _for_our_period(self, total: Decimal, period: str, currency: str) -> Money | Reading:
        period = "year" if period == "annum" else period
        if period == self._period == "year" and total < 1000:
            return Reading(options=[Money(amount=total * 1000, currency=currency)])  # "sixty two a year"
        if period == self._period or not self._period:
            return Money(amount=total, currency=currency)
        if period not in _A_YEAR:
            return Reading(problem="wrong_period", detail={"period": self._period})
        converted = round(total * _A_YEAR[period] / _A_YEAR[self._period])
        return Reading(options=[Money(amount=Decimal(converted), currency=currency)])

    def example(self, context: Context) -> str:
        return str(Money(amount=Decimal(2500), currency=self._currency(context)))
