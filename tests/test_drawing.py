import itertools
import re
from xml.etree import ElementTree

from cuecard import Call, Done, Graph
from cuecard.examples import dentist, loan
from cuecard.testing.drawing import mermaid, svg


def parts(graph):
    groups = list(ElementTree.fromstring(svg(graph)).iter("{http://www.w3.org/2000/svg}g"))
    nodes = {group.get("data-node"): group for group in groups if group.get("data-node")}
    edges = {(group.get("data-from"), group.get("data-to")): group for group in groups if group.get("data-from")}
    return nodes, edges


def shown(group):
    return [text.text for text in group.iter("{http://www.w3.org/2000/svg}text")]


def made(targets, intent="Hello"):
    graph = Graph("</title><script>")
    for number, (name, to) in enumerate(targets.items()):

        @graph.node(name=name, to=to, intent=() if number else intent)
        def node(call: Call):
            return Done()

    return graph


def test_the_svg_shows_entries_fields_commits_waits_and_amendments():
    nodes, edges = parts(dentist.graph)
    assert nodes.keys() == dentist.graph.nodes.keys()
    assert shown(nodes["schedule"]) == ["schedule", "service", "when", "dentist?", "name", "commits"]
    assert "“I'd like an appointment”" in shown(nodes["book"])
    assert nodes["book"].get("class") == "node entry"
    assert edges["schedule", "move"].get("class") == "edge amends"
    assert edges["verify", "verify"].get("class") == "edge"
    assert "waits" in shown(parts(loan.graph)[0]["underwrite"])


def test_markup_in_names_stays_text():
    name = '"><script>&'
    graph = made({name: ["end"], "end": []}, intent='<img src=x> "]; \x07')
    nodes, edges = parts(graph)
    assert shown(nodes[name])[0] == name
    assert list(edges) == [(name, "end")]
    assert "<script" not in svg(graph)
    assert not re.search("<script|<img", mermaid(graph))
    assert [line.count('"') for line in mermaid(graph).splitlines()] == [0, 2, 2, 0]


def test_a_large_graph_has_no_overlapping_nodes_and_is_drawn_the_same_each_time():
    graph = made({f"n{i}": [f"n{j}" for j in (2 * i + 1, 2 * i + 2, i // 3) if j < 200] for i in range(200)})
    boxes = []
    for group in parts(graph)[0].values():
        x, y = map(float, re.findall(r"[-\d.]+", group.get("transform")))
        boxes.append((x, y, x + float(group[1].get("width")), y + float(group[1].get("height"))))
    assert len(boxes) == 200
    for a, b in itertools.combinations(boxes, 2):
        assert a[2] <= b[0] or b[2] <= a[0] or a[3] <= b[1] or b[3] <= a[1]
    assert svg(graph) == svg(graph)


def test_a_graph_of_one_node_is_drawn():
    assert list(parts(made({"only": []}))[0]) == ["only"]


def test_mermaid_has_every_node_and_edge():
    text = mermaid(dentist.graph)
    ids = {name: id for id, name in re.findall(r"(n\d+)\W+<b>(\w+)</b>", text)}
    assert ids.keys() == dentist.graph.nodes.keys()
    assert f"{ids['book']} --> {ids['recognise']}\n" in text
    assert f"{ids['schedule']} -. amends .-> {ids['move']}\n" in text
