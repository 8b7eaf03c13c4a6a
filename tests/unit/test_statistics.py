import pytest
from scipy import stats

from app.domain.statistics import mcnemar_p_value, pairs_needed, t_quantile, wilson_interval


@pytest.mark.parametrize("probability", [0.005, 0.2, 0.5, 0.9, 0.975, 0.995])
def test_t_quantiles_agree_with_scipy(probability):
    freedoms = [*range(1, 60), 200, 18_000]
    expected = list(stats.t.ppf(probability, freedoms))
    assert [t_quantile(probability, freedom) for freedom in freedoms] == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize(("probability", "freedom"), [(0, 5), (1, 5), (0.975, 0)])
def test_a_quantile_that_does_not_exist_is_refused(probability, freedom):
    with pytest.raises(ValueError, match="t quantile"):
        t_quantile(probability, freedom)


@pytest.mark.parametrize(("count", "of"), [(0, 1), (1, 1), (0, 20), (7, 20), (20, 20), (41, 240), (9_999, 10_000)])
def test_wilson_intervals_agree_with_scipy(count, of):
    expected = stats.binomtest(count, of).proportion_ci(method="wilson")
    assert wilson_interval(count, of) == pytest.approx(tuple(expected), abs=1e-12)


@pytest.mark.parametrize(("gained", "lost"), [(1, 0), (5, 0), (0, 6), (4, 4), (3, 11), (4_900, 5_100)])
def test_the_paired_test_agrees_with_scipy(gained, lost):
    assert mcnemar_p_value(gained, lost) == pytest.approx(stats.binomtest(gained, gained + lost).pvalue)


@pytest.mark.parametrize(("difference", "changing"), [(0.1, 0.1), (0.1, 0.3), (0.2, 0.5), (0.05, 0.15), (0.3, 0.4)])
def test_the_pairs_said_to_be_needed_find_the_difference_about_four_times_in_five(difference, changing):
    pairs = pairs_needed(difference, changing)
    changed = range(pairs + 1)
    most_lost = stats.binom.ppf(0.025, changed, 0.5) - 1
    found = stats.binom.cdf(most_lost, changed, (changing - difference) / 2 / changing)
    assert 0.78 <= sum(stats.binom.pmf(changed, pairs, changing) * found) <= 0.9
