"""The practice's own system: a calendar and patient records in SQLite. It knows nothing about conversations."""

import datetime as dt
import json
import os
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from itertools import islice
from pathlib import Path
from typing import Any

from platformdirs import user_data_path

from cuecard.kinds import Directory, When

from .records import ZONE, Appointment, Cover, Dentist, Move, Patient, Service, Slot

HOURS = {**dict.fromkeys(range(5), (8, 18)), 5: (9, 13)}  # by weekday
SAMPLE_VISITS = [
    (1, "cleaning", "Patel", 1, 10),
    (2, "check-up", "Kim", 2, 9),
    (3, "check-up", "Kim", 3, 11),
    (4, "filling", "Okafor", 4, 14),
]
NOTICE = dt.timedelta(minutes=30)
GRID = dt.timedelta(minutes=30)
_APPOINTMENTS = "SELECT a.id, name, service, dentist, start FROM appointments a JOIN patients p ON p.id = patient"


@contextmanager
def _database() -> Iterator[sqlite3.Connection]:
    path = Path(os.environ.get("CUECARD_DENTIST_DB") or user_data_path("cuecard", ensure_exists=True) / "dentist.db")
    with closing(sqlite3.connect(path)) as db, db:
        if not db.execute("PRAGMA user_version").fetchone()[0]:
            _create(db)
        yield db


def _create(db: sqlite3.Connection) -> None:
    db.executescript(f"BEGIN IMMEDIATE; {Path(__file__).with_suffix('.sql').read_text()}")
    today = dt.date.today()
    for number, (patient, service, dentist, weekday, hour) in enumerate(SAMPLE_VISITS, 1):
        start = dt.datetime.combine(today + dt.timedelta(21 + weekday - today.weekday()), dt.time(hour))
        row = (number, patient, service, dentist, _text(start), _text(start + Service(service).length))
        db.execute("INSERT OR IGNORE INTO appointments VALUES (?, ?, ?, ?, ?, ?)", row)
    db.execute("PRAGMA user_version = 1")
    db.commit()


def _once(key: str, write: Callable[[sqlite3.Connection], Any]) -> Any:
    """Write and note the key in one transaction. A key seen before gets its first result."""
    with _database() as db:
        db.execute("BEGIN IMMEDIATE")
        if row := db.execute("SELECT result FROM done WHERE key = ?", (key,)).fetchone():
            return json.loads(row[0])
        result = write(db)
        db.execute("INSERT INTO done VALUES (?, ?)", (key, json.dumps(result)))
        return result


def family(phone: str | None) -> list[Patient]:
    """Who is registered under a number, the account holder first."""
    with _database() as db:
        rows = db.execute("SELECT id, name FROM patients WHERE phone = ? ORDER BY guardian IS NOT NULL, id", (phone,))
        return [Patient(id=id, name=name) for id, name in rows]


def identify(phone: str, born: dt.date) -> Patient | None:
    with _database() as db:
        row = db.execute(
            "SELECT id, name FROM patients WHERE phone = ? AND born = ?", (phone, born.isoformat())
        ).fetchone()
        return Patient(id=row[0], name=row[1]) if row else None


def upcoming(patient: int, now: dt.datetime) -> list[Appointment]:
    """A patient's appointments, and their children's."""
    with _database() as db:
        rows = db.execute(
            f"{_APPOINTMENTS} WHERE ? IN (p.id, guardian) AND start > ? ORDER BY start", (patient, _text(now))
        )
        return [_appointment(*row) for row in rows]


def openings(service: Service, when: When, dentist: Dentist | None, now: dt.datetime, most: int = 3) -> list[Slot]:
    """Free slots that suit the caller, spread over the first day that has any."""
    with _database() as db:
        slots = _free(db, service, max(when.start, now + NOTICE), when.end, dentist)
        free = list(islice((slot for slot in slots if slot.start in when), 20))
    same_day = [slot for slot in free if slot.start.date() == free[0].start.date()]
    pool = same_day if len(same_day) >= most else free
    return pool if len(pool) <= most else [pool[n * (len(pool) - 1) // (most - 1)] for n in range(most)]


def nearest(service: Service, when: When, dentist: Dentist | None, now: dt.datetime) -> list[Slot]:
    start = max(now + NOTICE, when.start - dt.timedelta(hours=2) if when.exact else when.end)
    with _database() as db:
        free = islice(_free(db, service, start, start + dt.timedelta(60), dentist), 12)
        return sorted(sorted(free, key=lambda slot: abs(slot.start - when.start))[:3], key=lambda slot: slot.start)


def book(name: str, phone: str | None, service: Service, slot: Slot, key: str) -> Appointment | None:
    def write(db: sqlite3.Connection) -> int | None:
        if not _is_free(db, service, slot):
            return None
        known = Directory(
            db.execute("SELECT id, name FROM patients WHERE phone = ?", (phone,)), key=lambda row: row[1]
        ).search(name)
        patient = (
            known[0][0]
            if len(known) == 1
            else db.execute("INSERT INTO patients (name, phone) VALUES (?, ?)", (name, phone)).lastrowid
        )
        row = (patient, service, slot.dentist, _text(slot.start), _text(slot.start + service.length))
        return db.execute("INSERT INTO appointments VALUES (NULL, ?, ?, ?, ?, ?)", row).lastrowid

    id = _once(key, write)
    return Appointment(id=id, patient=name, service=service, slot=slot) if id else None


def move(moves: list[Move], key: str) -> bool:
    """Move all of them or none."""

    def write(db: sqlite3.Connection) -> bool:
        db.execute("SAVEPOINT moving")
        for one in moves:
            slot = Slot.named(one.slot_id)
            row = db.execute(
                "UPDATE appointments SET end = start WHERE id = ? RETURNING service", (one.appointment_id,)
            ).fetchone()
            if row is None or not _is_free(db, Service(row[0]), slot):
                db.execute("ROLLBACK TO moving")
                return False
            times = (_text(slot.start), _text(slot.start + Service(row[0]).length))
            db.execute(
                "UPDATE appointments SET dentist = ?, start = ?, end = ? WHERE id = ?",
                (slot.dentist, *times, one.appointment_id),
            )
        return True

    return bool(_once(key, write))


def cancel(appointment: int, key: str) -> None:
    _once(key, lambda db: db.execute("DELETE FROM appointments WHERE id = ?", (appointment,)).rowcount)


def insurers() -> list[Cover]:
    with _database() as db:
        return [Cover(id=id, insurer=name, terms=terms) for id, name, terms in db.execute("SELECT * FROM insurers")]


def leave_message(name: str, phone: str, text: str, key: str) -> None:
    _once(key, lambda db: db.execute("INSERT INTO messages VALUES (NULL, ?, ?, ?)", (name, phone, text)).lastrowid)


def _free(
    db: sqlite3.Connection, service: Service, first: dt.datetime, last: dt.datetime, dentist: Dentist | None
) -> Iterator[Slot]:
    """For each time in the range, the first dentist who is free then."""
    first = first.astimezone(ZONE)
    start = first.replace(minute=0, second=0, microsecond=0)
    while start <= last:
        slots = (Slot.at(start, one) for one in ([dentist] if dentist else Dentist) if start >= first)
        yield from islice((slot for slot in slots if _is_free(db, service, slot)), 1)
        start += GRID


def _is_free(db: sqlite3.Connection, service: Service, slot: Slot) -> bool:
    start, end = slot.start, slot.start + service.length
    opens, closes = HOURS.get(start.weekday(), (0, 0))
    if start.hour < opens or end > start.replace(hour=closes, minute=0):
        return False
    clash = (
        "SELECT 1 FROM appointments WHERE dentist = ? AND start BETWEEN ? AND ? AND start < ? AND end > max(start, ?)"
    )
    day = _text(start.replace(hour=0, minute=0))
    return db.execute(clash, (slot.dentist, day, _text(end), _text(end), _text(start))).fetchone() is None


def _appointment(id: int, name: str, service: str, dentist: str, start: str) -> Appointment:
    slot = Slot.at(dt.datetime.fromisoformat(start).replace(tzinfo=ZONE), Dentist(dentist))
    return Appointment(id=id, patient=name, service=Service(service), slot=slot)


def _text(moment: dt.datetime) -> str:
    return f"{moment:%Y-%m-%d %H:%M}"
