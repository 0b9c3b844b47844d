"""A small agent that takes a booking."""

from cuecard import Action, Ask, Call, Done, Form, Graph, Interrupt, job_key
from cuecard.kinds import Name, When

graph = Graph("Starter", greeting="Welcome to Starter.", timezone="America/New_York")
BOOKINGS: dict[str, tuple[str, When]] = {}  # stands in for your own system


class Booking(Form):
    """What the caller must supply. Each field's type says how it is heard."""

    when: When = Ask("When would you like to come?", hours="09:00-17:00")
    name: Name = Ask("What name is it under?")


@graph.task
async def is_free(when: When) -> bool:
    """Tasks are the only place for I/O."""
    return all(when != taken for _, taken in BOOKINGS.values())


@graph.task(writes=True, idempotent=True)
async def reserve(name: str, when: When) -> None:
    """A write runs only after a yes. Its key is the same if it has to be tried again."""
    BOOKINGS[job_key()] = (name, when)


@graph.node(start=True)
def book(booking: Booking, call: Call) -> Action:
    """Runs once the form is complete, and again whenever the caller changes something."""
    if not booking.when.exact:
        return Interrupt("Which day and time exactly?", again="when")
    if not call.run(is_free(booking.when), meanwhile="Let me check."):
        return Interrupt("That time is taken. When else suits you?", again="when")
    call.commit(reserve(booking.name, booking.when), confirm=f"{booking.name}, {booking.when}. Shall I book it?")
    return Done("You're booked.")
