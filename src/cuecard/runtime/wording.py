"""Which parts of a reply the model may word."""

from cuecard.engine.checkpoint import Line
from cuecard.engine.effects import Say
from cuecard.engine.scene import Scene
from cuecard.engine.secrets import masked, secrets_in
from cuecard.understanding.grounding import is_faithful
from cuecard.understanding.prompt import facts

from .proposal import Proposal


def in_pieces(says: list[Say], scene: Scene, proposal: Proposal | None) -> list[tuple[Line, list[Say]]]:
    """Each piece is either `exact` or takes one call to word. A holding line never waits for a model."""
    pieces: list[tuple[Line, list[Say]]] = []
    question = proposal and _models_question(proposal, scene)
    for say in says:
        line = say.line
        if question and say.asks and line == scene.question.line:
            pieces.append((Line(question, exact=True), [say]))
        elif say.holds or not is_wordable(line, scene):
            pieces.append((Line(line.text, exact=True), [say]))
        elif pieces and not ((last := pieces[-1][0]).exact or last.cue or line.cue):
            pieces[-1] = (Line(f"{last.text} {line.text}"), [*pieces[-1][1], say])
        else:
            pieces.append((line, [say]))
    return pieces


def is_wordable(line: Line, scene: Scene) -> bool:
    if line.exact or not (line.cue or scene.graph.wording == "natural"):
        return False
    words = [line.text, line.cue]
    return bool(masked(words, secrets_in(scene.graph, scene.state)) == words)


def may_stand_for(wording: str, line: Line, scene: Scene, *, free: bool = False) -> bool:
    node = scene.node
    source = "\n".join([scene.graph.name, line.cue or "", node.instructions if node else "", *facts(scene)])
    return is_faithful(wording, line.text, source, free=free or line.cue is not None)


def _models_question(proposal: Proposal, scene: Scene) -> str | None:
    """The reply that came with the extraction, if the graph arrived where the card said it would."""
    decision, question, node = proposal.decision, scene.question, scene.node
    arrived = (
        question.kind == "field" and question.field == decision.next_field and scene.flow and not scene.flow.reopened
    )
    if not (arrived and node and node is proposal.scene.node and scene.flow and not scene.flow.visit.halt):
        return None
    leads = node.lead == "model"
    if (leads or is_wordable(question.line, scene)) and may_stand_for(decision.reply, question.line, scene, free=leads):
        return " ".join(decision.reply.split())
    return None
