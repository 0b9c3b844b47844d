"""Saying back what was heard, so that the caller can catch a mistake at once."""

from typing import Any

from cuecard.graph.fields import Field
from cuecard.kinds.many import ListKind
from cuecard.kinds.number import NumberKind
from cuecard.kinds.text import TextKind
from cuecard.kinds.yes_no import YesNoKind

from .checkpoint import Line, Question
from .turn import Turn
from .values import listening


def acknowledgement(turn: Turn, question: Question | None, *, defer: bool) -> list[Line]:
    """Say back what was taken, as it stands now. A quick job may lead to a read-back that says it anyway, so wait."""
    state = turn.state
    heard = {**turn.heard, **{(flow, name): before for flow, name, before in state.unacknowledged}}
    state.unacknowledged = []
    if defer and question and question.kind == "job":
        secrets = turn.graph.plan.sensitive
        state.unacknowledged = [(flow, name, before) for (flow, name), before in heard.items() if name not in secrets]
        return []
    coming = question.line.text if question and question.kind in ("consent", "choice") else ""
    if turn.picked and not coming and not any(turn.picked in line.text for line in turn.lines):
        turn.lines.insert(0, Line(turn.text("heard", values=turn.picked), exact=True, passing=True))
    if not heard:
        return []
    flows = {flow.id: flow for flow in listening(state)}
    fresh, changed, lines = list[str](), list[str](), list[Line]()
    noted = exact = False
    for (flow_id, name), before in heard.items():
        flow = flows.get(flow_id)
        field = turn.field(flow, name) if flow else turn.graph.plan.kept.get(name) if flow_id == 0 else None
        slot = (flow.values if flow else state.kept).get(name)
        if not (field and field.kind and slot) or slot.value in (before, None):
            continue
        if field.declared.sensitive or isinstance(field.kind, TextKind | YesNoKind):
            if before is not None:
                lines.append(Line(turn.text("changed_field", field=field.called)))
            noted |= (
                not isinstance(field.kind, YesNoKind) and state.question is not None and state.question.field == name
            )
            continue
        said = _said(turn, field, slot.value, spelled=bool(flow and name in flow.rejected))
        if before is None and coming and (said in coming or not field.kind.echoed):
            continue
        state.echoed.append(name)
        siblings = turn.graph.plan.fields[flow.entry].values() if flow else ()
        if (
            sum(other.type == field.type for other in siblings) > 1
            and field.label[:-1] not in said
            and not field.declared.say
        ):
            said = f"{field.label} {said}"
        exact |= field.kind.echoed
        if before is not None and isinstance(field.kind, ListKind):
            lines.append(Line(turn.text("list_now", values=said), exact=True))
        else:
            (fresh if before is None else changed).append(said)
    if changed:
        lines.insert(0, Line(turn.text("changed", values=turn.listed(changed)), exact=True))
    if fresh:
        lines.append(Line(turn.text("heard", values=", ".join(fresh)), exact=exact))
    return lines or [Line(turn.text("noted"))] * (noted and not coming and not turn.lines)


def _said(turn: Turn, field: Field, value: Any, *, spelled: bool) -> str:
    said = field.say(value, turn.context, spelled=spelled)
    if not isinstance(field.kind, NumberKind) or field.declared.say:
        return said
    if not field.label.endswith(("s", "people", "children")):
        return f"{field.label} {said}"
    return f"{said} {field.label}" if value != 1 else f"1 {_SINGULAR.get(field.label, field.label[:-1])}"


_SINGULAR = {"people": "person", "children": "child"}
