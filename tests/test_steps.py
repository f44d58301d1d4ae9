from streamload.steps import finish, interleave, together


def test_finish_takes_every_step_and_gives_the_result():
    taken = []

    def steps():
        for step in range(3):
            taken.append(step)
            yield
        return "done"

    assert finish(steps()) == "done"
    assert taken == [0, 1, 2]


def test_jobs_take_turns_until_each_has_ended():
    assert "".join(interleave([iter("abc"), iter(""), iter("X"), iter("12")], 60)) == "aX1b2c"


def test_jobs_that_go_together_give_their_results_in_order():
    taken = []

    def steps(name, count):
        for _ in range(count):
            taken.append(name)
            yield
        return name

    assert finish(together([steps("a", 3), steps("b", 0), steps("c", 2)])) == ["a", "b", "c"]
    assert "".join(taken) == "acaca"


def test_jobs_that_are_out_of_time_finish_one_by_one():
    assert "".join(interleave([iter("abc"), iter("12")], 0)) == "abc12"
