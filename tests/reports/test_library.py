"""The library's edge: frames in and out, wrong arguments, and notebooks."""

import inspect
import pickle
from datetime import date

import numpy as np
import polars as pl
import pytest

import whystars

MARKUP = "<img src=x onerror=alert(1)>"
FORMS = {"lazy": pl.DataFrame.lazy, "pandas": pl.DataFrame.to_pandas, "dicts": pl.DataFrame.to_dicts}
FUNCTIONS = [name for name in whystars.__all__ if inspect.isfunction(getattr(whystars, name))]


@pytest.fixture(scope="module")
def table():
    return whystars.demo_reviews(1500)


@pytest.fixture(scope="module")
def fit(table):
    return whystars.fit(table.to_pandas(), aspects="hotels", chains=1, sweeps=20)


@pytest.mark.parametrize("form", FORMS.values(), ids=FORMS)
def test_any_form_of_a_table_gives_the_same_result(fit, table, form):
    few = table.head(60)
    assert whystars.read_reviews(form(few)).table.equals(whystars.read_reviews(few).table)
    assert fit.score(form(few)) == fit.score(few)
    spend = table.group_by("state").agg(spend=pl.col("rating").mean() ** 3 + pl.len() % 7).drop_nulls()
    assert whystars.regress_outside(fit, form(spend)) == whystars.regress_outside(fit, *whystars.read_measures(spend))
    gold = pl.DataFrame({"text": ["Rude staff and a dirty room.", "Hm."], "aspects": [["service", "cleanliness"], []]})
    assert whystars.read_gold(form(gold))["aspects"].to_list() == [["service", "cleanliness"], []]
    assert whystars.evaluate(fit, form(gold)) == whystars.evaluate(fit, gold)


def test_every_report_gives_the_same_tables_to_pandas(fit):
    alone = [name for name in FUNCTIONS if required(name) == ["fit"]]
    assert len(alone) >= 12
    for name in alone:
        result = getattr(whystars, name)(fit, *["service"] * (name in ("what_if", "spot_check")))
        for table, frame in ({None: result} if isinstance(result, pl.DataFrame) else result.tables()).items():
            converted = result.to_pandas(table) if table else result.to_pandas()
            assert pl.from_pandas(converted).cast(frame.schema).equals(frame), (name, table)


def required(name):
    parameters = inspect.signature(getattr(whystars, name)).parameters.values()
    return [one.name for one in parameters if one.default is one.empty and one.kind != one.VAR_KEYWORD]


@pytest.mark.parametrize("name", FUNCTIONS)
def test_a_wrong_type_in_any_argument_is_an_input_error(fit, table, name):
    function = getattr(whystars, name)
    labels = pl.DataFrame({"text": [f"Rude staff {n}." for n in range(20)], "aspects": "service"})
    right = {"fit": fit, "topic": "service", "segment": {"state": ["CA"]}, "edits": {}, "gold": labels}
    right |= {"source": table, "measures": [], "folder": "model", "q": "parking"}
    right |= {"fix": {"topic": "service", "start": "2024-01-01"}}
    right |= {"segment": "Harbour Inn"} if name == "segment_scorecard" else {}
    for wrong in inspect.signature(function).parameters:
        arguments = {one: right.get(one) for one in required(name)} | {wrong: object()}
        with pytest.raises(whystars.InputError, match=rf"{wrong}|from a object"):
            function(**arguments)


def test_a_wrong_choice_lists_the_right_ones(fit):
    with pytest.raises(whystars.InputError, match=r"subratings cannot take 'test' as split.*'held-out' or 'paper'"):
        whystars.subratings(fit, split="test")
    with pytest.raises(whystars.InputError, match="dict of fits by name"):
        whystars.side_by_side([fit, fit])


def test_near_misses_are_converted_and_a_page_may_be_long(fit, table):
    start, end = table["date"][1000], table["date"].max()
    assert isinstance(start, date)
    assert whystars.what_changed(fit, str(start), str(end)) == whystars.what_changed(fit, start, end)
    assert whystars.compare(fit, {"state": ["CA"]}) == whystars.compare(fit, whystars.Filters(state=["CA"]))
    assert len(whystars.sentences(fit, limit=np.int64(1001)).sentences) == 1001
    assert pickle.loads(pickle.dumps(whystars.overview)) is whystars.overview


def test_a_fit_and_its_reports_show_in_a_notebook_with_text_as_text(fit):
    named = whystars.apply_edits(fit, {"service": {"name": MARKUP}})
    for shown in (named, whystars.drivers(named), whystars.what_if(named, "service")):
        assert "&lt;img src=x" in shown._repr_html_()
        assert "<img" not in shown._repr_html_()


@pytest.mark.parametrize("threads", [0, -1])
def test_too_few_threads_are_an_input_error(table, threads):
    for function, arguments in ((whystars.fit, [table]), (whystars.search_grid, [table, table])):
        with pytest.raises(whystars.InputError, match=f"threads cannot be {threads}"):
            function(*arguments, threads=threads)
