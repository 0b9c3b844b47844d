"""Sums of money."""

from collections.abc import Iterator
from dataclasses import dataclass
from decimal import Decimal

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

    hint = "hint_digits"

    def _currency(self, context: Context) -> str:
        return self.currency or _BY_REGION.get(context.region, "EUR")

    def find(self, speech: Speech, context: Context) -> Iterator[Mention]:
        currency = self._currency(context)
        for match in speech.find(_SUM):
            unit = match["lead"] or match["unit"]
            total = amount(match) / (100 if match["small"] else 1) + Decimal(match["cents"] or 0) / 100
            value: Money | Reading = Money(amount=total, currency=currency)
            if unit and _NAMES.get(unit.removesuffix("s"), unit.upper()) not in (currency, _SYMBOLS.get(currency)):
                value = Reading(problem="wrong_currency", detail={"currency": currency})
            elif not unit and speech.at(match.end).isdigit() and not speech.pauses_at(match.end) and total < 100:
                # "Twelve fifty" is 12.50 or 1,250.
                both = [total + Decimal(speech.at(match.end)) / 100, total * 100 + Decimal(speech.at(match.end))]
                options = Reading(options=[Money(amount=one, currency=currency) for one in both])
                yield Mention(match.start, match.end + 1, options, Sure.BARE)
                continue
            if unit or match["small"]:
                yield Mention(match.start, match.end, value)
            elif not (speech.noun_at(match.end) and speech.at(match.end).endswith("s")):
                large = total >= 2100 or match["scale"]
                yield Mention(match.start, match.end, value, Sure.LIKELY if large and total < 10**7 else Sure.BARE)

    def example(self, context: Context) -> str:
        return str(Money(amount=Decimal(2500), currency=self._currency(context)))
