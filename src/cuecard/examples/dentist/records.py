"""What the practice keeps. A record's `str()` is how the agent says it."""

import datetime as dt
from enum import StrEnum
from typing import Annotated
from zoneinfo import ZoneInfo

from pydantic import BaseModel, Field, field_validator

from cuecard.kinds import When

ZONE = ZoneInfo("America/New_York")
SlotId = Annotated[str, Field(examples=["Kim-20270112-0900", "Patel-20270113-1430"])]


class Service(StrEnum):
    CHECKUP = "check-up"
    CLEANING = "cleaning"
    FILLING = "filling"
    WHITENING = "whitening"

    @property
    def length(self) -> dt.timedelta:
        return dt.timedelta(minutes=60 if self in (Service.FILLING, Service.WHITENING) else 30)


class Dentist(StrEnum):
    PATEL = "Patel"
    KIM = "Kim"
    OKAFOR = "Okafor"


class Patient(BaseModel):
    id: int
    name: str


class Slot(BaseModel):
    id: SlotId
    start: dt.datetime
    dentist: Dentist

    @classmethod
    def at(cls, start: dt.datetime, dentist: Dentist) -> "Slot":
        return cls(id=f"{dentist}-{start:%Y%m%d-%H%M}", start=start, dentist=dentist)

    @classmethod
    def named(cls, id: str) -> "Slot":
        dentist, _, start = id.partition("-")
        return cls.at(dt.datetime.strptime(start, "%Y%m%d-%H%M").replace(tzinfo=ZONE), Dentist(dentist))

    def __str__(self) -> str:
        return f"{When(start=self.start, end=self.start)} with Dr. {self.dentist}"


class Appointment(BaseModel):
    id: int
    patient: str
    service: Service
    slot: Slot

    def __str__(self) -> str:
        return f"{self.patient}'s {self.service} on {self.slot}"


class Move(BaseModel):
    appointment_id: int
    slot_id: SlotId

    @field_validator("slot_id")
    @classmethod
    def names_a_slot(cls, id: str) -> str:
        """The slow model writes these, and is asked again for one that it made up."""
        Slot.named(id)
        return id


class Cover(BaseModel):
    id: int
    insurer: str
    terms: str
