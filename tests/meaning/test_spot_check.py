import whystars
from whystars.engine.core.report import Estimate
from whystars.engine.gold.spot_checks import SpotScore, with_precision


def test_a_theme_is_checked_with_those_merged_into_it_and_right_answers_teach_its_topic(fit):
    first, second = [one for one in fit.record.themes if one.kind == "complaint" and one.topic][:2]
    merged = whystars.apply_edits(fit, {second.id: whystars.TopicEdit(merge_into=first.id)})
    check = whystars.spot_check(merged, theme=second.id, seed=0)
    assert (check.subject, check.judgements) == (first.id, ["right", "wrong"])
    drawn = {(one.review, one.start) for one in check.sentences}
    for theme in (first, second):
        own = {(one.review, one.start) for one in whystars.sentences(fit, theme=theme.id, limit=1000).sentences}
        assert drawn & own
        drawn -= own
    assert not drawn
    assert check.labels(["right", "wrong"])["aspects"].to_list() == [first.topic]


def test_a_themes_precision_reaches_its_row_in_a_copy_of_the_report(fit):
    report, figure = whystars.themes(fit), Estimate(value=0.8, low=0.6, high=0.9)
    row = report.themes[1]
    score = SpotScore.model_construct(subject=row.id, is_theme=True, claim=row.kind, applies=True, precision=figure)
    checked = with_precision(report, fit.record, [score])
    assert {one.id: one.precision for one in checked.themes if one.precision} == {row.id: figure}
    assert row.precision is None
