from collections import Counter
from datetime import UTC, datetime, timedelta

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats.contingency import crosstab, expected_freq

from app.domain.corpora.corpus import Case, agreement_of
from app.domain.corpora.labelling import Label, with_labels
from app.domain.corpora.sampling import Candidate, SamplingRule, draw

MONDAY = datetime(2025, 12, 29, tzinfo=UTC)


def test_kappa_has_its_known_answer():
    found = agreement_of([(True, True)] * 202 + [(False, False)] * 19 + [(True, False)] * 10 + [(False, True)] * 9)
    assert (found.cases, round(found.raw, 3), round(found.kappa, 2)) == (240, 0.921, 0.62)


@settings(max_examples=60)
@given(st.lists(st.tuples(st.booleans(), st.booleans())))
def test_kappa_agrees_with_scipys_table_of_chance(more):
    pairs = [(True, False), (False, True), *more]
    table = crosstab(*zip(*pairs, strict=True)).count
    chance = expected_freq(table).trace()
    assert agreement_of(pairs).kappa == pytest.approx((table.trace() - chance) / (table.sum() - chance))


def test_kappa_is_not_made_up_where_it_is_undefined():
    assert agreement_of([]) is None
    unanimous = agreement_of([(True, True)] * 5)
    assert (unanimous.raw, unanimous.kappa) == (1, None)


@pytest.mark.parametrize(
    ("labels", "expected", "pair"),
    [
        ([("ana", False)], True, None),
        ([("ana", False), ("bo", False)], False, (False, False)),
        ([("bo", False), ("ana", True)], None, (True, False)),
        ([("ana", True), ("bo", False), ("al", False)], False, (True, False)),
    ],
)
def test_two_people_overrule_a_model_and_a_third_settles(labels, expected, pair):
    case = with_labels(Case(id="a", request="r", expect_skill=True, model_labelled=True), [Label(*x) for x in labels])
    assert (case.expect_skill, case.labels, case.model_labelled) == (expected, pair, pair is None)


def candidates(sizes):
    """Each id names its stratum. A week's sessions run from Monday to Sunday, across the new year."""
    return [
        Candidate(f"{stratum}/{n}", f"user-{stratum % 3}", MONDAY + timedelta(weeks=stratum // 3, days=n % 7))
        for stratum, size in enumerate(sizes)
        for n in range(size)
    ]


@settings(max_examples=60)
@given(st.lists(st.integers(1, 40), min_size=1, max_size=9), st.integers(1, 150), st.integers(0, 99))
def test_a_sample_is_capped_even_and_the_same_in_any_order(sizes, size, seed):
    rule = SamplingRule(size=size, seed=seed)
    drawn, sampling = draw(candidates(sizes), rule)
    capped = [min(each, 15) for each in sizes]
    assert len(set(drawn)) == len(drawn) == min(size, sum(capped))
    assert (sampling.candidates, sampling.over_cap) == (sum(sizes), sum(sizes) - sum(capped))
    taken = Counter(int(id.partition("/")[0]) for id in drawn)
    assert all(taken[stratum] <= kept for stratum, kept in enumerate(capped))
    # One share fits every stratum to within a request.
    assert max((taken[s] - 1) / n for s, n in enumerate(capped)) < min((taken[s] + 1) / n for s, n in enumerate(capped))
    assert draw(reversed(candidates(sizes)), rule) == (drawn, sampling)


def test_a_small_stratum_is_drawn_as_often_as_a_large_one():
    times = Counter(
        id for seed in range(600) for id in draw(candidates([1, 15, 8]), SamplingRule(size=8, seed=seed))[0]
    )
    assert len(times) == 24
    assert all(150 < count < 250 for count in times.values())
