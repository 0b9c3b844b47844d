"""An agent with 200 nodes: 20 flows of 10 questions, each of which can skip ahead, go back or leave for the next."""

from pydantic import create_model

from cuecard import Ask, Form, Graph, Route

FLOWS, STEPS = 20, 10
graph = Graph("Survey")


def name(flow, step):
    return f"part_{flow % FLOWS}_step_{step}"


def add(flow, step):
    field, last = f"score_{flow}_{step}", step == STEPS - 1
    following = name(flow + 1, 0) if last else name(flow, step + 1)
    others = [name(flow, (step + 3) % STEPS)] * (step % 3 == 0) + [name(flow + 7, 0)] * (step == 5)
    form = create_model("Score", __base__=Form, **{field: (int, Ask(f"How would you score item {flow}.{step}?"))})

    @graph.node(name=name(flow, step), start=not (flow or step), to=[following, *others])
    def ask(answer: form):
        return Route(following, again=field)


for flow in range(FLOWS):
    for step in range(STEPS):
        add(flow, step)
