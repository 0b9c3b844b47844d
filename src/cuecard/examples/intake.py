"""A project intake in free text, with suggestions. With a model, it picks what to ask next."""

from cuecard import Action, Ask, Call, Done, Form, Graph

graph = Graph("Project intake", greeting="Let's sketch out your project.")


class Brief(Form):
    goal: str = Ask(
        "What do you want to achieve?",
        examples=["Launch a new product", "Redesign our website", "Cut support costs"],
    )
    audience: str = Ask(
        "Who is it for?",
        description="the target audience",
        examples=["Small businesses", "Our existing customers", "Our own staff"],
    )
    timeline: str = Ask(
        "When does it need to be done?",
        description="the timeline or deadline",
        examples=["Within a month", "This quarter", "No fixed date"],
    )
    success_criteria: str = Ask(
        "How will you know that it worked?",
        examples=["More sign-ups", "Fewer support tickets", "It ships on time"],
    )


@graph.node(start=True, lead="model", instructions="You take a short project brief.")
def intake(brief: Brief, call: Call) -> Action:
    # `is_ready` is now true, and the reply's `state` holds the brief. A correction brings the caller back here.
    return Done(
        f"Here is your brief. Goal: {brief.goal}. Audience: {brief.audience}. "
        f"Timeline: {brief.timeline}. Success criteria: {brief.success_criteria}."
    )
