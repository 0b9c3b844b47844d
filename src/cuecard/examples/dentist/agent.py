"""The conversation. Each node is a plain function that runs again whenever the caller changes something."""

from pydantic import PastDate, field_validator

from cuecard import Action, Ask, Call, Done, Fact, Form, Interrupt, JobFailed, Route, Transfer
from cuecard.kinds import Name, Phone, When

from . import tasks
from .records import Appointment, Dentist, Move, Patient, Service, Slot
from .tasks import graph

__all__ = ["graph"]

ALSO_CALLED = {
    Service.CHECKUP: ["exam", "examination", "checked", "month check", "consultation"],
    Service.CLEANING: ["hygienist", "polish", "scale and polish"],
    Service.FILLING: ["cavity", "cavities"],
    Service.WHITENING: ["bleaching", "whiter"],
}


# Booking


class Need(Form):
    service: Service = Ask("What are you coming in for?", synonyms=ALSO_CALLED)


class Time(Form):
    when: When = Ask("What day and time suit you?", hours="08:00-18:00")
    dentist: Dentist | None = Ask("Which dentist would you like?", default=None, say="Dr. {}".format)

    @field_validator("when")
    @classmethod
    def is_open(cls, when: When) -> When:
        if when.start.date() == when.end.date() and when.start.weekday() == 6:
            raise ValueError("We're closed on Sundays")
        return when


class Visit(Time, Need):
    name: Name = Ask("Who is the appointment for?", keep=True)


@graph.node(
    title="book an appointment",
    intent=[
        "I'd like an appointment",
        "Can I see the dentist?",
        "I need to come in",
        "I need to see the dentist",
        "I'm a new patient",
        "I should have my teeth looked at",
        "Do you have any openings?",
    ],
    to=["recognise"],
)
def book(call: Call) -> Action:
    call.start(tasks.find_family(call.caller))  # runs while the caller chooses a service
    return Route("recognise")


@graph.node(to=["schedule"])
def recognise(need: Need, call: Call) -> Action:
    family = call.run(tasks.find_family(call.caller))
    return Route("schedule", assume={"name": family[0].name} if family else {})


@graph.node
def schedule(visit: Visit, call: Call) -> Action:
    slot = pick_slot(visit.service, visit, call)
    read_back = f"A {visit.service} for {visit.name}, {slot}. Shall I book it?"
    booked = call.commit(tasks.reserve(visit.name, call.caller, visit.service, slot), confirm=read_back)
    if booked is None:
        return Interrupt("That time has just gone. When else suits you?", again="when")
    return Done("You're booked.", update={"appointment": booked})


def pick_slot(service: Service, time: Time, call: Call) -> Slot:
    if slots := call.run(
        tasks.open_slots(service, time.when, time.dentist, call.now), meanwhile="Let me check that for you."
    ):
        return call.choose(slots, "I have {options}. Which would you like?", again="when")
    call.say("Nothing is free then.")
    slots = call.run(tasks.nearest_slots(service, time.when, time.dentist, call.now))
    return call.choose(slots, "The nearest I have is {options}. Would one of those do?", again="when")


# Existing appointments: nothing is revealed or changed until the birth date matches.


class Identity(Form):
    phone: Phone = Ask("What phone number do we have for you?", keep=True)
    born: PastDate = Ask(
        "What is your date of birth?", keep=True, sensitive=True, why="It shows me that it's really you."
    )
    tries: int = Fact(0, keep=True)
    wants: str = Fact()


class Known(Form):
    patient: Patient = Fact()


class Moving(Time):
    appointment: Appointment = Fact()


class Request(Form):
    request: str = Ask("What is it about?", opening=True)


class Rearranging(Known, Request):
    pass


def once_verified(node: str, call: Call) -> Action:
    return Route("verify", update={"wants": node}, assume={"phone": call.caller})


@graph.node(
    title="move an appointment",
    intent=["I need to reschedule my appointment", "Can I move my visit to another day?", "Change my booking"],
    to=["verify"],
)
def reschedule(call: Call) -> Action:
    return once_verified("which_to_move", call)


@graph.node(
    title="cancel an appointment",
    intent=[
        "I need to cancel my appointment",
        "Please cancel my visit",
        "We won't be able to make the appointment",
        "I'm afraid I can't make it",
        "Call it off and take me off the schedule",
    ],
    to=["verify"],
)
def cancel(call: Call) -> Action:
    return once_verified("call_off", call)


@graph.node(
    title="hear when your appointment is",
    intent=[
        "When is my appointment?",
        "What time am I down for?",
        "I'm calling to confirm my appointment",
        "I can't remember when I'm meant to be coming in",
    ],
    to=["verify"],
)
def remind(call: Call) -> Action:
    return once_verified("read_out", call)


@graph.node(
    title="rearrange your family's visits",
    intent=["Move both my kids' visits to the same afternoon", "Put our appointments back to back on one day"],
    to=["verify"],
)
def rearrange(call: Call) -> Action:
    return once_verified("plan", call)


@graph.node(to=["verify", "which_to_move", "call_off", "read_out", "plan"])
def verify(who: Identity, call: Call) -> Action:
    if who.tries >= 3:
        return Transfer(tasks.FRONT_DESK, say="I can't match those details, so I'll put you through to the front desk.")
    if patient := call.run(tasks.identify(who.phone, who.born)):
        return Route(who.wants, update={"patient": patient})
    again = ["born"] if who.phone == call.caller and not who.tries else ["phone", "born"]
    return Route("verify", say="That doesn't match our records.", update={"tries": who.tries + 1}, again=again)


@graph.node
def read_out(known: Known, call: Call) -> Action:
    visits = call.run(tasks.upcoming(known.patient.id, call.now))
    return Done(f"I have {'; and '.join(map(str, visits))}." if visits else "You have nothing booked.")


@graph.node
def call_off(known: Known, call: Call) -> Action:
    if not (visits := call.run(tasks.upcoming(known.patient.id, call.now))):
        return Done("You have nothing booked.")
    visit = call.choose(visits, "I have {options}. Which shall I cancel?")
    call.commit(tasks.release(visit.id), confirm=f"That's {visit}. Shall I cancel it?")
    return Done("That's cancelled.")


@graph.node(to=["move"])
def which_to_move(known: Known, call: Call) -> Action:
    if not (visits := call.run(tasks.upcoming(known.patient.id, call.now))):
        return Done("You have nothing booked.")
    visit = call.choose(visits, "I have {options}. Which would you like to move?")
    return Route("move", say=f"That's {visit}.", update={"appointment": visit}, assume={"dentist": visit.slot.dentist})


@graph.node(amends=["schedule", "move"])
def move(moving: Moving, call: Call) -> Action:
    visit = moving.appointment
    slot = pick_slot(visit.service, moving, call)
    read_back = f"Shall I move {visit.patient}'s {visit.service} to {slot}?"
    if not call.commit(tasks.move([Move(appointment_id=visit.id, slot_id=slot.id)]), confirm=read_back):
        return Interrupt("That time has just gone. When else suits you?", again="when")
    return Done("That's moved.", update={"appointment": visit.model_copy(update={"slot": slot})})


# Work for the slow model. Without one, the agent takes a message.


class Message(Request):
    name: Name = Ask("What name shall I put on it?", keep=True)
    phone: Phone = Ask("What number can we call you on?", keep=True)


@graph.node(to=["take_message"])
def plan(family: Rearranging, call: Call) -> Action:
    visits = {visit.id: visit for visit in call.run(tasks.upcoming(family.patient.id, call.now))}
    request = {"today": f"{call.now:%A %Y-%m-%d}", "caller says": family.request}
    job = tasks.plan_moves(request, patient_id=family.patient.id, now=call.now)
    try:
        moves = call.run(job, meanwhile="Let me work that out.").moves
    except JobFailed:
        moves = []
    if not moves or any(one.appointment_id not in visits for one in moves):
        say = "I can't work that out myself, so I'll take a message for the front desk."
        return Route("take_message", say=say, assume={"name": family.patient.name})
    changes = [f"{visits[one.appointment_id].patient} to {Slot.named(one.slot_id)}" for one in moves]
    if not call.commit(tasks.move(moves), confirm=f"I can move {'; and '.join(changes)}. Shall I?"):
        return Interrupt("One of those times has just gone. Shall I look again?")
    return Done("Those are moved.")


@graph.node(
    title="ask about insurance",
    intent=[
        "Do you take my insurance?",
        "Are you in network for my PPO?",
        "Do you accept Acorn Dental or Harbor Mutual?",
        "Do you take Summit Dental?",
        "Is a filling covered by my dental plan?",
        "Which insurers do you accept?",
    ],
    to=["take_message"],
)
def insurance(asking: Request, call: Call) -> Action:
    try:
        found = call.run(tasks.find_insurer(asking.request), meanwhile="Let me look into that.")
    except JobFailed:
        say = "I can't answer insurance questions myself, so I'll take a message for the front desk."
        return Route("take_message", say=say, assume={"phone": call.caller})
    accepted = {cover.id: cover for cover in call.run(tasks.insurers())}
    if found.id in accepted:
        return Done(f"With {accepted[found.id].insurer}, {accepted[found.id].terms}.")
    return Done(f"The insurers we accept are {' and '.join(cover.insurer for cover in accepted.values())}.")


@graph.node(
    title="leave a message",
    intent=[
        "Can I leave a message?",
        "I'm running late, please let them know",
        "I'll be ten minutes late for my appointment",
        "I have a question about my bill",
        "Ask someone to call me back",
        "Could you let the dentist know something?",
    ],
    to=["take_message"],
)
def message(call: Call) -> Action:
    family = call.run(tasks.find_family(call.caller))
    return Route("take_message", assume={"phone": call.caller, "name": family[0].name if family else None})


@graph.node
def take_message(message: Message, call: Call) -> Action:
    job = tasks.leave_message(message.name, message.phone, message.request)
    call.commit(job, confirm=f"Shall I pass that on to the front desk, from {message.name}?")
    return Done("I've passed that on.")


# Everything else


@graph.node(
    title="get aftercare advice",
    intent=["Can I eat after a filling?", "What should I avoid after my treatment?"],
    instructions="""Give aftercare advice from these notes only. After a filling, wait two hours before eating.
    After whitening, avoid coffee, tea and red wine for two days. Brush twice a day and floss once.""",
)
def aftercare(call: Call) -> Action:
    return call.converse()


@graph.node(
    title="speak to the dentist on call",
    intent=[
        "I'm in a lot of pain",
        "I have a terrible toothache",
        "My tooth got knocked out",
        "My child fell and there is blood everywhere",
        "It's an emergency, my mouth is bleeding and swollen",
    ],
)
def emergency(call: Call) -> Action:
    return Transfer("+12125550100", say="I'm putting you through to the dentist on call.")
