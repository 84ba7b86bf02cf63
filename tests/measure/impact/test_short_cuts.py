"""The quick ways of the ranking agree with plain walks, on random graphs with circles."""

import random

from buildguard.measure.buildsystem.graph import Edge, Graph
from buildguard.measure.impact.reach import Reach
from buildguard.measure.impact.removals import _CHANGE, _SOURCE, _bridges, _shortest_way
from buildguard.measure.impact.weights import Followers, Scale
from buildguard.results.causes import StepKind


def test_the_scale_weighs_what_a_walk_reaches():
    for seed in range(200):
        chance = random.Random(seed)
        outputs = [f"/{number}" for number in range(20)]
        steps = [
            Edge(StepKind.COMPILE, "", [output], chance.sample(outputs, chance.randrange(3)))
            for output in outputs
        ]
        weights = {step: chance.randrange(100) for step in steps}
        reach = Reach(Graph(steps, goals=outputs), durations={}, links={})
        first = chance.sample(steps, 3)
        walked = sum(map(weights.get, reach.of_steps(first).possible))
        assert Scale(Followers(reach), weights.get).weigh(first) == walked, seed


def test_a_bridge_is_an_include_without_which_there_is_no_way():
    for seed in range(500):
        chance = random.Random(seed)
        headers = [*"abcdef", _CHANGE]
        included = {path: chance.sample(headers, chance.randint(1, 2)) for path in "abcdef"}
        included |= {_SOURCE: chance.sample("abcdef", chance.randint(1, 2)), _CHANGE: []}
        vital = {
            (path, header)
            for path, own in included.items()
            for header in own
            if not _shortest_way({**included, path: [each for each in own if each != header]})
        }
        assert set(_bridges(included)) == (vital if _shortest_way(included) else set()), seed
