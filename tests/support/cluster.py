"""Three servers and two workers on one PostgreSQL, under load, while each is killed and the database crashes."""

import itertools
import os
import random
import sys
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress

import httpx2

from .crashing import lines
from .postgres import free_port
from .served import Process


class Caller:
    """Sends each request to any server, again and again, until one acknowledges it."""

    def __init__(self, name, urls, http):
        self.name, self.urls, self.http, self.chance = name, urls, http, random.Random(name)
        self.service, self.acknowledged, self.told, self.retries = (
            self.chance.choice(["cleaning", "filling"]),
            [],
            "",
            0,
        )

    def post(self, path, **body):
        for _ in range(1200):
            with suppress(httpx2.TransportError):
                response = self.http.post(f"{self.chance.choice(self.urls)}/conversations{path}", json=body)
                if response.status_code != 503:
                    self.told += (reply := response.raise_for_status().json())["message"]
                    return reply
            self.retries += 1
            time.sleep(0.1)
        raise AssertionError("no server came back")

    def book(self):
        reply = self.post("", id=self.name, caller=self.name)
        while "You're booked." not in self.told and "can't tell" not in self.told:
            assert len(self.acknowledged) < 20, self.told
            picks = {"9 AM": "the second one", "Yes": "yes", None: "hello?"}
            answer = {"service": self.service, "people": "two"}.get(reply["next_field"])
            words = answer or picks[next(iter(reply["suggestions"]), None)]
            reply = self.post(f"/{self.name}/turns", text=words, id=str(len(self.acknowledged)))
            self.acknowledged.append(words)
        return self


def havoc(postgres, folder, *, rounds, callers):
    """Each round kills every process once and crashes the database once. Gives counts of what became of it all."""
    store, ports = postgres.new_database(), [free_port() for _ in range(3)]
    env = {"LEDGER": str(folder / "ledger"), "PYTHONPATH": os.pathsep.join(sys.path), "CUECARD_STORE": store}
    commands = [("serve", "--no-worker", "--port", port) for port in ports] + [("worker",)] * 2
    urls, names, over = [f"http://127.0.0.1:{port}" for port in ports], itertools.count(), False

    def keep_calling(_):
        with httpx2.Client(timeout=40, trust_env=False) as http:
            return [Caller(f"c{next(names)}", urls, http).book() for _ in iter(lambda: over, True)]

    with ExitStack() as stack, ThreadPoolExecutor(callers) as pool:
        processes = [Process(name, "support.ledger_agent", *options, env=env) for name, *options in commands]
        for process in processes:
            stack.enter_context(process)
        calling, chance = pool.map(keep_calling, range(callers)), random.Random(5)
        try:
            for victim in [one for _ in range(rounds) for one in chance.sample([*processes, postgres], 6)]:
                time.sleep(chance.uniform(1, 2))
                if victim is postgres:
                    postgres.crash()
                    postgres.start()
                else:
                    victim.__exit__()
                    victim.launch()
                    victim.ready()
        finally:
            over = True
        return _judged([one for calls in calling for one in calls], processes[0], folder / "ledger")


def _judged(calls, api, ledger):
    booked = Counter(line.split()[0] for line in lines(ledger))
    listed = {write["conversation"] for write in api.http.get("/pending").json()["unsettled"]}
    counts = Counter(conversations=len(calls))
    for call in calls:
        history = api.http.get(f"/conversations/{call.name}/history").json()
        heard, told = [moment["heard"] for moment in history if moment["heard"]], "You're booked." in call.told
        doubt_is_right = call.service == "filling" and (
            call.name in listed or any("did go" in m["said"] for m in history)
        )
        counts.update(
            turns=len(heard),
            retries=call.retries,
            booked=told,
            unknown=not told,
            lost_or_repeated=heard != call.acknowledged,
            booked_twice=booked[call.name] > 1,
            told_wrongly=not (booked[call.name] if told else doubt_is_right),
        )
    return counts


FAULTS = ("lost_or_repeated", "booked_twice", "told_wrongly")
