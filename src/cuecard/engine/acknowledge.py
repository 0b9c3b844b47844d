"""Saying back what was heard, so that the caller can catch a mistake at once."""

from cuecard.kinds.many import ListKind
from cuecard.kinds.text import TextKind
from cuecard.kinds.yes_no import YesNoKind

from .checkpoint import Line
from .turn import Turn
from .values import listening


def acknowledgement(turn: Turn, *, read_back: bool) -> list[Line]:
    """Say back what this step took, as it stands now. A read-back that follows makes news of changes only."""
    state = turn.state
    everywhere = {flow.id: flow for flow in listening(state) + state.stack}
    fresh, changed, lines, noted = [], [], [], False
    exact = False
    state.echoed = []
    for (flow_id, name), before in turn.heard.items():
        flow = everywhere.get(flow_id)
        field = turn.field(flow, name) if flow else turn.graph.plan.kept.get(name) if flow_id == 0 else None
        slot = (flow.values if flow else state.kept).get(name)
        if not (field and field.kind and slot) or slot.value in (before, None) or (flow and flow.status == "queued"):
            continue
        if field.declared.sensitive or isinstance(field.kind, TextKind | YesNoKind):
            noted |= before is None and not isinstance(field.kind, YesNoKind)
            lines += [Line(turn.text("changed_field", field=field.label))] * (before is not None)
            continue
        spelled = bool(flow and name in flow.rejected)
        said = field.say(slot.value, turn.context, spelled=spelled)
        if isinstance(slot.value, int) and field.label.endswith(("s", "people", "children")):
            said = f"{said} {field.label}" if slot.value != 1 else f"{field.label}: {said}"
        if before is None and read_back and not spelled and (field.kind.open_ended or not field.kind.echoed):
            continue
        state.echoed.append(name)
        exact |= field.kind.echoed
        if before is not None and isinstance(field.kind, ListKind):
            lines.append(Line(turn.text("list_now", values=said), exact=True))
        else:
            (fresh if before is None else changed).append(said)
    if changed:
        lines.insert(0, Line(turn.text("changed", values=turn.listed(changed)), exact=True))
    if fresh:
        lines.append(Line(turn.text("heard", values=", ".join(fresh)), exact=exact))
    return lines or [Line(turn.text("noted"))] * (noted and not read_back)
