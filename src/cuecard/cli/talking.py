"""Commands that put words to an agent."""

import asyncio
import sys
from argparse import Namespace
from contextlib import redirect_stdout

from cuecard.channels import jsonl
from cuecard.runtime.agent import Agent
from cuecard.runtime.chat import Chat
from cuecard.testing import utterances
from cuecard.testing.scoring import Tally, mark
from cuecard.understanding.reader import InputError

from .loading import load_graph
from .options import agent_options, shown, with_agent


def chat(options: Namespace) -> int | None:
    """Talk to an agent in the terminal, or as lines of JSON."""
    if not options.jsonl:
        return asyncio.run(_in_terminal(options))
    # A stray print in a task must not break the lines.
    with (
        redirect_stdout(sys.stderr),
        Chat(load_graph(options.agent), id=options.id, caller=options.caller, **agent_options(options)) as one,
    ):
        jsonl.serve(one)
    return None


async def _in_terminal(options: Namespace) -> None:
    from cuecard.channels.terminal import Terminal

    async with Agent(load_graph(options.agent), preload=False, **agent_options(options)) as agent:
        await Terminal(agent.conversation(options.id, caller=options.caller), agent.graph.name, options.show).run()


@with_agent
async def understand(agent: Agent, options: Namespace) -> None:
    """Show what an agent makes of single utterances, one JSON object a line."""
    for line in jsonl.lines():
        try:
            jsonl.write(await utterances.understand(agent, jsonl.parse(line)))
        except InputError as error:
            print(f"cuecard: {error}", file=sys.stderr)
            jsonl.write(
                {
                    "values": {},
                    "unclear": {},
                    "quotes": {},
                    "intent": None,
                    "answer": None,
                    "settled": False,
                    "error": str(error),
                }
            )


@with_agent
async def evaluate(agent: Agent, options: Namespace) -> int:
    """Score an agent on labelled utterances, and list the misses."""
    try:
        lines = options.cases.read_text(encoding="utf-8-sig").split("\n")
    except (OSError, UnicodeError) as error:
        raise InputError(f"Cannot read {options.cases} as UTF-8 text: {error}") from None
    total, by_field, outcomes = Tally(), dict[str, Tally](), []
    for number, line in enumerate(lines, 1):
        if not line.strip():
            continue
        try:
            case = jsonl.parse(line.encode())
            heard = await utterances.understand(agent, case)
            marks = mark(case, heard)
        except InputError as error:
            raise InputError(f"{options.cases}, line {number}: {error}") from None
        total.marks += marks
        outcomes.append((heard["settled"], all(one.right for one in marks)))
        for one in marks:
            by_field.setdefault(one.field, Tally()).marks.append(one)
            if not one.right:
                given = heard["unclear"].get(one.field) if one.given is None else None
                got = f"would ask about {shown(given)}" if given else f"got {shown(one.given)}"
                print(f"line {number}: {shown(case['text'])}\n    {one.field}: wanted {shown(one.wanted)}, {got}")
    if not outcomes:
        raise InputError(f"{options.cases} has no cases.")
    for name, tally in [*sorted(by_field.items()), ("all", total)]:
        print(f"{name:<16} F1 {tally.f1:.3f}  precision {tally.precision:.3f}  recall {tally.recall:.3f}")
    settled = [right for is_settled, right in outcomes if is_settled]
    missed = sum(not right for _, right in outcomes)
    print(
        f"{len(outcomes)} cases, {missed} missed; {len(settled) / len(outcomes):.0%} settled, "
        f"{sum(settled) / max(len(settled), 1):.1%} of those right"
    )
    return int(total.f1 < options.min_f1)
