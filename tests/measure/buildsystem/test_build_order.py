from buildguard.measure.buildsystem.build_tool import Run, in_build_order


def test_steps_that_ran_at_the_same_time_need_not_both_have_a_duration():
    runs = {"link": Run(2, 3, 1.0), "old source": Run(1, 2, 0.5), "new source": Run(1, 2, None)}
    assert in_build_order(runs) == ["old source", "new source", "link"]
