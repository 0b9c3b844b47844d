"""The booking flow that every system implements: its facts, its lines and its calendar."""

import asyncio
import datetime as dt
import json

NOW = dt.datetime(2019, 3, 1, 8, tzinfo=dt.UTC)  # the day that the callers' dialogues count from
MODEL = "model"
CITIES = (
    "Antioch",
    "Burlingame",
    "Castro Valley",
    "Cupertino",
    "Fremont",
    "Gilroy",
    "Los Gatos",
    "Morgan Hill",
    "Novato",
    "Pacifica",
    "Petaluma",
    "Pittsburg",
    "San Carlos",
    "San Jose",
    "Santa Clara",
    "Santa Rosa",
    "Sunnyvale",
)
FIELDS = {"city": "Which city suits you?", "day": "Which day would you like?", "time": "What time would you like?"}
FORMATS = {"city": "The office's city", "day": "YYYY-MM-DD", "time": "HH:MM, 24-hour"}
SIDE_QUESTIONS = {
    "address": ("What is your address?", "Every office is at 12 Main Street."),
    "phone": ("What is your phone number?", "Our number is 555-0142."),
    "cosmetic": ("Do you offer cosmetic services?", "We do offer cosmetic services."),
}
GREETING = "Bay Dental, how can I help?"
SHALL_I = "Shall I book it?"
TAKEN = "That time is taken. What other time would you like?"
BOOKED = "You're booked."
ANYTHING_ELSE = "Is there anything else I can help with?"
GOODBYE = "Goodbye!"
TODAY = f"Today is {NOW:%A %Y-%m-%d}."
ROLE = (
    f"You book appointments for Bay Dental by phone. Keep replies short. {TODAY} Offices: {', '.join(CITIES)}. "
    + " ".join(answer for _, answer in SIDE_QUESTIONS.values())
)


def spoken(field, value):
    if field == "day":
        day = dt.date.fromisoformat(value)
        return f"{day:%B} {day.day}"
    return f"{dt.time.fromisoformat(value):%I:%M %p}".lstrip("0") if field == "time" else value


def read_back(city, day, time):
    return f"{city}, {spoken('day', day)} at {spoken('time', time)}. {SHALL_I}"


def next_question(values):
    """The question for the first field that is missing, if any is."""
    return next((question for field, question in FIELDS.items() if not values.get(field)), None)


def after_answers(topics, line):
    return " ".join([*(SIDE_QUESTIONS[topic][1] for topic in topics), line])


def is_valid(city, day, time):
    try:
        read_back(city, day, time)
    except (TypeError, ValueError):
        return False
    return city in CITIES


class Calendar:
    """Always has room, takes no idempotency key, and answers `delay` seconds after it has written a booking."""

    def __init__(self, path, delay=0):
        self.path, self.delay = path, delay

    async def is_free(self, city, day, time):
        return is_valid(city, day, time)

    async def book(self, city, day, time):
        with self.path.open("a") as file:
            print(json.dumps({"city": city, "day": day, "time": time}), file=file)
        if self.delay:
            await asyncio.sleep(self.delay)

    def bookings(self):
        return [json.loads(line) for line in self.path.read_text().splitlines()] if self.path.exists() else []
