"""One-form agents, for testing how values are heard."""

from pydantic import create_model

from cuecard import Ask, Done, Form, Graph


def form_graph(settings=None, **fields):
    """Each field is a type, or a type and its `Ask`. A last free-text field keeps the form open."""
    declared = {
        name: field if isinstance(field, tuple) else (field, Ask(f"What is the {name.replace('_', ' ')}?"))
        for name, field in fields.items()
    }
    model = create_model("Details", __base__=Form, **declared, last=(bool, Ask("Is that everything?")))
    graph = Graph("Form", **{"timezone": "America/New_York", **(settings or {})})

    @graph.node(start=True)
    def collect(form: model):
        return Done("Thanks.")

    return graph
