"""The quick ways of the ranking agree with plain walks, on random graphs with circles."""

import random

from buildguard.measure.buildsystem.graph import Edge, Graph
from buildguard.measure.impact.dominators import Dominators
from buildguard.measure.impact.include_ways import Compile
from buildguard.measure.impact.reach import Reach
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
    def compile_of(included):
        return Compile("source", included["source"], included, read={*"abcdef", "changed", "end"})

    for seed in range(500):
        chance = random.Random(seed)
        headers = [*"abcdefg", "changed"]
        included = {path: chance.sample(headers, chance.randint(1, 3)) for path in "abcdefg"}
        included["source"] = chance.sample(headers, chance.randint(1, 2))
        links = {(path, header) for path, own in included.items() for header in own}
        included["changed"] = ["end"]

        vital = set()
        for path, header in links if compile_of(included).way_to("end") else ():
            others = [other for other in included[path] if other != header]
            if not compile_of({**included, path: others}).way_to("end"):
                vital.add((path, header))
        assert set(compile_of(included).bridges("end")) == vital, seed


def test_the_bridges_of_all_sources_at_once_are_those_of_each():
    for seed in range(300):
        chance = random.Random(seed)
        files = [*"abcdefghij", "changed"]
        includes = {path: chance.sample(files, chance.randint(1, 3)) for path in files[:-1]}
        included = {"changed": ["end"]}
        reached = ["changed"]
        for header in reached:
            for includer in (path for path in includes if header in includes[path]):
                if includer not in included:
                    reached.append(includer)
                included.setdefault(includer, []).append(header)

        dominators = Dominators(included, "end")
        for source in reached:
            alone = Compile(source, included[source], included, read={*reached, "end"} - {source})
            assert list(dominators.bridges(source)) == list(alone.bridges("end")), seed
