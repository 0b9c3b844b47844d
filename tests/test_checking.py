import pytest
from pydantic import field_validator

from cuecard import Done, InputError, Route
from cuecard.cli.loading import EXAMPLES, load_graph
from cuecard.testing.checking import check
from cuecard.testing.scripts import parse_scripts, play

from support import planted


def turns(script):
    return sum(line.startswith(("caller:", "wait:", "signal:")) for line in str(script).splitlines())


@pytest.mark.parametrize(
    ("name", "found", "fewest_turns", "failure"),
    [
        ("divides_by_zero", "split raises", 1, "ZeroDivisionError"),
        ("takes_the_first_of_none", "assign raises", 1, "IndexError"),
        ("raises_after_a_write", "confirm raises", 2, "AttributeError"),
        ("routes_nowhere", "misspell raises", 1, "not a node"),
        ("forgets_the_timeout", "approve raises", 2, "TypeError"),
        ("raises_deep_down", "redeem raises", 21, "ValueError"),
        ("loops_during_an_outage", "endless loop at retry", 1, "routes loop"),
        ("routes_in_a_circle", "endless loop at ping", 1, "routes loop"),
        ("never_returns", "endless loop at spin", 1, "does not return"),
        ("pages_for_ever", "endless loop at page", 1, "100 jobs"),
        ("asks_in_a_circle", "endless loop at count", 6, "not said: How many people?"),
        ("asks_for_the_wrong_field", "dead end at fit", 4, "not said: That is too many"),
        ("drops_an_answer", "repeated question at forget", 1, "not said: Window or aisle?"),
    ],
)
def test_a_planted_bug_comes_back_as_a_short_script_that_fails(name, found, fewest_turns, failure):
    graph = getattr(planted, name)
    report = check(graph, conversations=300 if name == "raises_deep_down" else 60)
    assert [str(finding) for finding in report.found] == [found]
    [script] = parse_scripts(str(*report.found.values()))
    assert turns(script) <= fewest_turns
    assert failure in play(script, graph).problem


def test_several_bugs_make_one_file_of_failing_tests():
    def choose(seat: planted.Seat):
        return Route("split" if seat.seat == "aisle" else "fit")

    graph = planted.planted(choose, planted.split, planted.fit)
    scripts = parse_scripts("\n".join(map(str, check(graph, conversations=150).found.values())))
    assert sorted(script.name for script in scripts) == ["dead end at fit", "split raises"]
    assert not any(play(script, graph).passed for script in scripts)


def test_the_script_passes_once_the_bug_is_fixed():
    def forget(seat: planted.Seat):
        return Done("Enjoy the flight.")

    [script] = check(planted.drops_an_answer, conversations=30).found.values()
    assert play(script, planted.planted(forget)).passed


@pytest.mark.parametrize("name", ["counts_to_eleven", "has_one_way_out"])
def test_a_loop_with_a_way_out_is_no_bug(name):
    assert check(getattr(planted, name), conversations=100).found == {}


@pytest.mark.parametrize("name", [*EXAMPLES, "cuecard.examples.starter.agent"])
def test_the_shipped_agents_are_sound_and_fully_reached(name, tmp_path):
    report = check(load_graph(name), conversations=300)
    assert [str(script) for script in report.found.values()] == []
    assert (report.coverage.missed_nodes, report.coverage.missed_edges, report.notes) == ([], [], [])
    assert not (tmp_path / "dentist.db").exists()


def test_no_task_runs_unless_named_and_a_write_never_does():
    planted.WRITES.clear(), planted.LOOKED_UP.clear()
    check(planted.raises_after_a_write, conversations=50)
    check(planted.takes_the_first_of_none, conversations=50)
    assert planted.WRITES == planted.LOOKED_UP == []
    assert check(planted.takes_the_first_of_none, conversations=50, real=["free_tables"]).found == {}
    assert planted.LOOKED_UP == ["free_tables"]
    with pytest.raises(InputError, match="hold writes"):
        check(planted.raises_after_a_write, real=["hold"])
    with pytest.raises(InputError, match="Did you mean 'hold'"):
        check(planted.raises_after_a_write, real=["holds"])


def test_a_result_that_cannot_be_made_up_is_a_note_and_not_a_bug():
    report = check(planted.has_an_untyped_task, conversations=30)
    assert report.found == {}
    assert "--real profile" in str(report)


def test_a_field_that_no_caller_can_answer_is_named():
    class Member(planted.Guest):
        @field_validator("name")
        @classmethod
        def known(cls, name):
            raise ValueError("We have no such member")

    def enter(member: Member):
        return Done()

    report = check(planted.planted(enter), conversations=30)
    assert (report.found, report.coverage.missed_nodes) == ({}, ["enter"])
    assert "No answer for the field name was accepted" in str(report)


def test_a_seed_gives_the_same_calls_and_another_gives_others():
    first, again, other = (check(planted.raises_after_a_write, conversations=40, seed=seed) for seed in (1, 1, 2))
    assert (first.found, first.turns) == (again.found, again.turns)
    assert first.turns != other.turns
