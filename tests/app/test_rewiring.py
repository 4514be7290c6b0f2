import random
from dataclasses import replace

import pytest

from floatscope.gl.errors import FloatscopeError
from floatscope.gl.language.chain import Wiring
from floatscope.recipe import load_recipe, parse_spec, rewiring

RELIEF = load_recipe("relief").steps


def formula(steps):
    """The result as nested calls, whatever the labels."""
    wiring = Wiring(steps)

    def term(tap):
        if isinstance(tap, str):
            return tap
        taps = wiring.inputs[tap].values()
        return f"{steps[tap].stage.name}({', '.join(map(term, taps))})"

    return term(wiring.result)


def chains():
    """Randomly wired chains, each with two of its positions."""
    dice = random.Random(1)
    for _ in range(300):
        steps = tuple(map(parse_spec, dice.choices(["blend", "log", "scale"], k=dice.randint(1, 6))))
        for index in range(len(steps)):
            for port in steps[index].stage.ports:
                steps = rewiring.linked(steps, index, port, dice.choice(["", "", "source", *range(index)]))
        yield steps, dice.randrange(len(steps)), dice.randrange(len(steps))


def test_removing_an_inner_step_gives_what_bypassing_it_gives():
    for chain, index, _ in chains():
        steps = (*chain, parse_spec("clamp"))
        bypassed = (*steps[:index], replace(steps[index], bypass=True), *steps[index + 1 :])
        remaining = rewiring.removed(steps, index)
        assert len(remaining) == len(steps) - 1
        assert formula(remaining) == formula(bypassed)


def test_removing_the_last_step_shows_the_one_above_it():
    assert formula(rewiring.removed(RELIEF[:3], 2)) == "sky_view(gaussian(source))"


def test_a_moved_step_leaves_a_chain_that_can_be_wired():
    for steps, index, to in chains():
        moved = rewiring.moved(steps, index, to)
        assert moved[to].stage == steps[index].stage
        assert len(Wiring(moved).inputs) == len(steps)


def test_links_follow_a_new_name():
    steps = rewiring.renamed(RELIEF, 0, "calm")
    assert steps[2].links["input"] == "calm"
    assert formula(steps) == formula(RELIEF)


@pytest.mark.parametrize("name", ["sky", "source", "two words", ""])
def test_a_name_that_cannot_serve_is_refused(name):
    with pytest.raises(FloatscopeError):
        rewiring.renamed(RELIEF, 0, name)


def test_a_step_that_nothing_takes_is_found():
    assert rewiring.unused(RELIEF) == set()
    assert rewiring.unused(RELIEF[:3]) == {1}
