"""The instructions and the two tools of the agents in which the model leads."""

from .. import flow

COLLECT = "Ask for the city, day and time, one at a time. Then call check_time."
CONFIRM = "Read the slot back, and call book only after a yes. After any change, call check_time again."
WRAP_UP = "Once it is booked, say so and ask if there is anything else."
INSTRUCTIONS = f"{flow.ROLE} {COLLECT} {CONFIRM} {WRAP_UP}"
CHECK_TIME = {
    "name": "check_time",
    "description": "Check that a slot is free.",
    "parameters": {
        "type": "object",
        "properties": {field: {"type": "string", "description": about} for field, about in flow.FORMATS.items()},
        "required": list(flow.FIELDS),
    },
}
BOOK = {"name": "book", "description": "Book the checked slot.", "parameters": {"type": "object", "properties": {}}}


class Desk:
    """One call's tools. A slot can be booked once, and only after it has been checked."""

    def __init__(self, calendar):
        self.calendar, self.checked = calendar, None

    async def check_time(self, city=None, day=None, time=None):
        self.checked = (city, day, time) if await self.calendar.is_free(city, day, time) else None
        return "free" if self.checked else "taken"

    async def book(self):
        slot, self.checked = self.checked, None
        if not slot:
            return "no slot is checked"
        await self.calendar.book(*slot)
        return "booked"
