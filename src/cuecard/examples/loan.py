"""Branching on validated values, and waiting for a person's approval."""

import datetime as dt
from decimal import Decimal
from typing import Self

from pydantic import model_validator

from cuecard import Action, Ask, Call, Done, Form, Graph, Interrupt, Route, job_key
from cuecard.kinds import Email, Money, Name

graph = Graph(
    "Harbor Loans",
    greeting="Welcome to Harbor Loans.",
    person="+12125550150",
    answers={
        "What is the interest rate?": "The rate is fixed at 7.9% a year.",
        "What is the maximum amount or term?": "We lend from $1,000 to $100,000, over 1 to 10 years.",
        "Can I pay it off early?": "You can repay early at any time, with no fee.",
        "Will this affect my credit score?": "Asking for a quote does not affect your credit score.",
    },
)
MONTHLY_RATE = 0.079 / 12


class Loan(Form):
    amount: Money = Ask("How much would you like to borrow?", description="loan to borrow", ge=1_000, le=100_000)
    years: int = Ask("Over how many years?", description="term", ge=1, le=10)
    income: Money = Ask("What is your yearly income?", description="salary: what you earn or make", gt=0)

    @model_validator(mode="after")
    def long_terms_are_for_large_loans(self) -> Self:
        if self.years > 5 and self.amount < 10_000:
            raise ValueError("Loans under $10,000 run for 5 years at most")
        return self

    @property
    def monthly(self) -> int:
        return round(float(self.amount.amount) * MONTHLY_RATE / (1 - (1 + MONTHLY_RATE) ** (-12 * self.years)))

    @property
    def affordable(self) -> bool:
        return self.income >= 12 * self.monthly * 3


class Application(Loan):
    name: Name = Ask("What is your full name?")
    email: Email = Ask("What email address should the agreement go to?")


APPLICATIONS: dict[str, Application] = {}  # stands in for the lender's system


@graph.task(writes=True, idempotent=True)
async def submit(application: Application) -> None:
    APPLICATIONS[job_key()] = application


@graph.node(start=True, to=["apply"])
def assess(loan: Loan) -> Action:
    least = Money(amount=Decimal(10_000 if loan.years > 5 else 1_000), currency=loan.amount.currency)
    if not loan.model_copy(update={"amount": least}).affordable:
        return Done("I'm sorry, on that income we can't offer a loan over that term.")
    if not loan.affordable:
        return Interrupt(
            f"At ${loan.monthly:,} a month, that is more than we can lend. What smaller amount would help?",
            again="amount",
        )
    return Route("apply", say=f"That comes to ${loan.monthly:,} a month.")


@graph.node(to=["underwrite"])
def apply(application: Application, call: Call) -> Action:
    terms = f"{application.amount} over {12 * application.years} months, at ${application.monthly:,} a month"
    applicant = f"{application.name} at {application.email}, who earns {application.income} a year"
    call.commit(submit(application), confirm=f"That's {terms}, for {applicant}. Shall I submit it?")
    return Route("underwrite") if application.amount > 50_000 else Done("You're approved. The agreement is on its way.")


@graph.node
def underwrite(loan: Loan, call: Call) -> Action:
    say = "An underwriter needs to look at a loan of that size. I'll tell you as soon as they have."
    approved = call.wait_for("approval", bool, timeout=dt.timedelta(hours=1), say=say)
    if approved is None:
        return Done("The underwriter needs longer, so we'll email you the decision.")
    return Done("Good news: you're approved." if approved else "I'm sorry, we can't offer this loan.")
