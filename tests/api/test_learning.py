import inspect
from dataclasses import fields

import pytest

import streamload
from streamload.cli import evaluate, train
from streamload_tools.commands.training_plan import TrainingPlan
from streamload_tools.evaluation.plan import EvaluationPlan
from streamload_tools.options import Options
from support.studies import table_rows, write_rows


@pytest.mark.parametrize(
    ("command", "plan"), [(train.train, TrainingPlan), (evaluate.evaluate, EvaluationPlan)]
)
def test_a_command_and_its_function_have_the_same_options(command, plan):
    keywords = {field.name for field in (*fields(plan), *fields(Options))} - {"given"}
    flags = set(inspect.signature(command).parameters) - {"data"}
    assert flags - set(evaluate.OUTPUT_OPTIONS) == keywords - {"out"}


def test_a_recipe_and_a_list_of_features_are_written_as_on_the_command_line(tmp_path):
    data, out = write_rows(tmp_path / "a.csv", table_rows()), tmp_path / "m"
    model = streamload.train(data, label="load", out=out, recipe="paper", features="f0, f1")
    assert model.spec.measures == ["f0", "f1"]
    assert "on one validation set" in (out / "CARD.md").read_text()


@pytest.mark.parametrize("function", [streamload.train, streamload.evaluate])
def test_an_unknown_keyword_is_refused_by_name(function):
    with pytest.raises(streamload.InputError, match=r"no option 'windw'.*window_s"):
        function("a.csv", label="load", windw=3)


def test_a_column_can_be_given_its_role(tmp_path):
    rows = [{"who": row.pop("speaker"), **row} for row in table_rows()]
    data, out = write_rows(tmp_path / "a.csv", rows), tmp_path / "m"
    model = streamload.train(data, label="load", out=out, columns={"speaker": "who"})
    report = streamload.evaluate(data, label="load", model=out, columns="speaker=who")
    assert len(model.spec.speakers) == report.speakers == 6
