from fractions import Fraction

import pytest
from hypothesis import given
from hypothesis import strategies as st

from app.domain.benchmark.arms import Arm, Design, Pair
from app.domain.benchmark.report import failing_checks
from app.domain.benchmark.scores import RunScore, Ungraded
from app.domain.benchmark.selection import Selection
from app.domain.benchmark.summary import benchmark_headline, summarise
from app.domain.gates import Gate
from app.domain.grading.tasks import Task
from app.domain.skills.text import SkillText
from app.domain.standing import Visibility
from app.domain.words import percent

ANSWER = {"kind": "answer_pattern", "pattern": "42"}
LOADED = {"kind": "skill_loaded"}
UNLOADED = {"kind": "skill_loaded", "negate": True}
FILES = {"references/fx.md": "Rates."}
MARKS = {"+": True, "-": False, "?": None}
TIMEOUT = Ungraded(stage="chat", cause="The provider timed out.")


def arm(name):
    skill = (
        None if name.endswith("without") else SkillText(name="revenue", description="Revenue.", body=name, files=FILES)
    )
    return Arm(id=name, role="tested" if name == "tested" else "baseline", skill=skill)


def design(tested, *baselines):
    return Design.against(arm(tested), [arm(name) for name in baselines])


def task(*checks):
    return Task(title="Revenue", prompt="What was the revenue?", checks=list(checks))


def run(marks, version="tested", repeat=0, index=0, **fields):
    """`marks` has +, - or ? for each check, or is x for a chat that failed."""
    outcome = {"checks": [], "ungraded": TIMEOUT} if marks == "x" else {"checks": [MARKS[m] for m in marks]}
    usual = {"loaded": version != "without", "tokens": 100, "judge_tokens": None, "seconds": 2.0}
    return RunScore(task=index, version=version, repeat=repeat, **outcome | usual | fields)


def bench(tasks=None, complete=True, **versions):
    """Each version is written as its runs' marks, with | between tasks."""
    runs = [
        run(marks, version, repeat, index)
        for version, text in versions.items()
        for index, cell in enumerate(text.split("|"))
        for repeat, marks in enumerate(cell.split())
    ]
    sizes = [max(map(len, cell.split())) for cell in versions["tested"].split("|")]
    tasks = tasks or [task(*[ANSWER] * size) for size in sizes]
    return summarise(tasks, "revenue", design(*versions), runs, complete=complete)


def of_runs(runs, checks=1):
    return summarise([task(*[ANSWER] * checks)], "revenue", design("tested", "without"), runs, complete=True)


@pytest.mark.parametrize(
    ("versions", "reasons"),
    [
        ({"tested": "++++- ++++- ++++-", "without": "----- ----- -----"}, []),
        ({"tested": "++++- ++++- +++--", "without": "----- ----- -----"}, ["below_threshold"]),
        # In floating point, the mean of 0.7, 0.8 and 0.9 can fall just short of 0.8.
        (
            {
                "tested": "+++++ ++--- | ++++- ++++- | +++++ ++++-",
                "previous": "+++++ ++++- | ++++- ++++- | +++++ ++---",
            },
            [],
        ),
        ({"tested": "+ + +", "previous": "+ + +"}, []),
        ({"tested": "+ + + + -", "previous": "+ + + + +"}, ["worse_than_baseline"]),
        ({"tested": "+ + x", "without": "- x -"}, []),
        ({"tested": "+ + + | + x ?", "without": "- - - | - - -"}, ["too_few_graded_runs"]),
        ({"tested": "+ + +", "without": "- x x"}, ["too_few_graded_runs"]),
        ({"tested": "x x x", "without": "+ + +"}, ["too_few_graded_runs"]),
        ({"tested": "+ + + + -", "previous": "+ + + + +", "without": "- - - - -"}, ["worse_than_baseline"]),
        ({"tested": "+ + + + -", "previous": "- - - - -", "without": "+ + + + +"}, ["worse_than_baseline"]),
        ({"tested": "+ + +", "previous": "x x x", "without": "- - -"}, ["too_few_graded_runs"]),
        (
            {"tested": "- - +", "previous": "+ + +", "without": "+ x x"},
            ["below_threshold", "worse_than_baseline", "too_few_graded_runs"],
        ),
    ],
)
def test_the_verdict_at_its_edges(versions, reasons):
    result = bench(**versions)
    assert (result.verdict, result.reasons) == ("failed" if reasons else "passed", reasons)


def test_each_reason_is_explained_with_its_figures():
    assert bench(tested="- - +", previous="+ + +", without="+ x x").explanations == [
        "The tested version scores 33.3%, below the 80% needed.",
        "The tested version scores below its baseline: 33.3% against 100% with the previous version, "
        "and 33.3% against 100% without the skill.",
        "Each task needs 2 graded runs in each version, but task 1 has 1 without the skill.",
    ]


def test_a_task_keeps_its_number_when_only_some_run():
    only = Selection(numbers=[5], of=6)
    result = summarise([task(ANSWER)], "revenue", design("tested"), [run("+")], complete=True, selection=only)
    assert "task 5 has 1" in result.explanations[0]


def test_failing_checks_are_listed_by_what_they_cost():
    result = bench(tested="-+++ -+++ -+++ | + - - | + + -", without="++++ | + | +")
    assert [case.subject for case in failing_checks(result, 10).cases] == [1, 2, 0]


def test_a_near_miss_is_not_rounded_up_to_the_threshold():
    assert percent(Fraction(7999, 10_000), apart_from=Fraction(4, 5)) == "79.99%"


def test_nothing_graded_gives_nulls_and_never_zeros():
    result = bench(tested="x x ?", without="x x x")
    comparison, check = result.comparisons[0], result.tasks[0].checks[0]
    assert [(v.pass_rate, v.spread, v.runs, v.graded_runs) for v in result.versions] == [(None, None, 3, 0)] * 2
    assert (comparison.delta, comparison.interval, comparison.reading) == (None, None, None)
    assert (check.versions[0].pass_rate, check.badges, check.compliance) == (None, [], None)
    assert [(group.stage, group.runs) for group in result.ungraded] == [("chat", 5), ("judging", 1)]


def test_one_task_with_too_few_graded_runs_leaves_it_undecided():
    result = bench(tested="+ + + | + + + | + + + | + x x", without="- - - | - - - | - - - | - - -")
    assert (result.verdict, result.doubts, result.standing) == ("failed", [], "undecided")


def test_an_empty_benchmark_does_not_pass():
    result = summarise([], "revenue", design("tested", "without"), [], complete=True)
    assert (result.verdict, result.reasons) == ("failed", ["too_few_graded_runs"])


def test_a_stopped_test_has_rates_and_no_verdict():
    result = bench(tested="-", without="", complete=False)
    assert (result.verdict, result.reasons, result.explanations) == (None, [], [])
    assert [(v.pass_rate, v.runs) for v in result.versions] == [(0, 1), (None, 0)]


def test_tasks_weigh_the_same_whatever_their_checks_and_graded_runs():
    assert bench(tested="++++ ++++ ++++ | - - ?", without="").versions[0].pass_rate == 0.5


def test_a_task_graded_on_one_side_only_is_left_out_of_both():
    result = bench(tested="+ + + | - - -", previous="+ + + | x x x")
    assert (result.comparisons[0].delta, result.comparisons[0].tasks_left_out) == (0, [1])
    assert "worse_than_baseline" not in result.reasons


def test_loading_checks_count_for_the_threshold_and_previous_but_not_against_without():
    tasks = [task(LOADED, ANSWER), task(LOADED)]
    result = bench(tasks, tested="++ ++ +- | + + +", previous="-+ -+ -+ | - - -", without="-+ -+ -+ | x x x")
    previous, without = result.comparisons
    assert result.versions[0].pass_rate == previous.tested_rate == 11 / 12
    assert (without.tested_rate, without.baseline_rate) == (2 / 3, 1)
    assert (without.checks_left_out, without.tasks_left_out) == (2, [1])
    assert result.reasons == ["worse_than_baseline"]


def test_having_only_loading_checks_leaves_nothing_to_compare_and_still_passes():
    result = bench([task(LOADED)], tested="+ + +", without="- - -")
    assert (result.verdict, result.comparisons[0].delta) == ("passed", None)
    assert "every check only asks whether the skill was loaded" in result.comparisons[0].explanation


@pytest.mark.parametrize(
    ("tested", "previous", "reading", "record"),
    [
        ("+ + +", "- - -", "better", (1, 0, 0)),
        ("+ +", "- -", "no_clear_difference", (1, 0, 0)),
        ("+ + + | + + -", "+ + - | + + +", "no_clear_difference", (1, 0, 1)),
        ("+ + + |" * 9 + "- - -", "+ + + |" * 9 + "+ + +", "worse", (0, 9, 1)),
    ],
)
def test_readings(tested, previous, reading, record):
    comparison = bench(tested=tested, previous=previous).comparisons[0]
    assert (comparison.reading, (comparison.wins, comparison.ties, comparison.losses)) == (reading, record)
    assert (" repeats " in comparison.explanation) == ("clear" in reading)


def test_no_more_repeats_are_asked_for_than_a_benchmark_may_have():
    noisy = bench(tested="+ + - | + - +", previous="+ - + | - + +").comparisons[0]
    assert noisy.repeats_to_settle is None and "limit of 100 repeats is too few" in noisy.explanation
    apart = bench(tested="+ + + | + - +", previous="+ - + | - + -").comparisons[0]
    assert 3 < apart.repeats_to_settle <= 100 and f"About {apart.repeats_to_settle} repeats" in apart.explanation


def test_a_narrow_interval_around_zero_asks_for_no_more_repeats():
    comparison = bench(tested="+ " * 100, previous="+ " * 100).comparisons[0]
    assert comparison.repeats_to_settle == 100
    assert comparison.explanation.endswith("any gap is under 5 points.")


def test_costs_are_the_providers_counts_for_completed_chats():
    runs = [run("+", judge_tokens=30), run("-", tokens=None, seconds=4), run("x", tokens=1, seconds=600)]
    tested, without = of_runs([*runs, run("+", "without", tokens=None)]).versions
    assert (tested.tokens_per_run, tested.judge_tokens_per_run, tested.seconds_per_run) == (100, 30, 3)
    assert (tested.spread, tested.loaded_runs) == (pytest.approx(0.5**0.5), 3)
    assert (without.tokens_per_run, without.spread, without.loaded_runs) == (None, None, 0)


def test_badges():
    tasks = [task(ANSWER, ANSWER, ANSWER, LOADED), task(ANSWER)]
    steady, flaky = bench(tasks, tested="+-++ +-++ | + -", without="+--- +--- | - -").tasks
    assert [c.badges for c in steady.checks] == [["same_in_all_versions"], ["fails_in_all_versions"], [], []]
    assert (steady.badges, flaky.badges) == ([], ["flaky"])


@pytest.mark.parametrize(
    ("loaded", "not_loaded", "reading", "rate"),
    [
        ("", "+--", "never_loaded", None),
        ("---", "", "made_worse", 0),
        ("+--", "++", "ignored", 1 / 3),
        ("++-", "", "partly_followed", 2 / 3),
        ("+", "--", "followed", 1),
    ],
)
def test_compliance_looks_only_at_runs_that_loaded_the_skill(loaded, not_loaded, reading, rate):
    runs = [
        *map(run, loaded),
        *(run(m, loaded=False) for m in not_loaded),
        *(run(m, "without") for m in "+--"),
    ]
    compliance = of_runs(runs).tasks[0].checks[0].compliance
    assert (compliance.reading, compliance.loaded_rate, compliance.baseline_rate) == (reading, rate, 1 / 3)


def test_compliance_is_measured_against_no_skill_where_that_was_run():
    compliance = bench(tested="+ -", previous="+ +", without="- -").tasks[0].checks[0].compliance
    assert (compliance.baseline, compliance.reading) == ("without", "partly_followed")


def advice(checks, *runs, without="+++"):
    """On the first check, when `runs` are the tested version's."""
    others = [run(mark * len(checks), "without") for mark in without]
    result = summarise([task(*checks)], "revenue", design("tested", "without"), [*runs, *others], complete=True)
    return result.tasks[0].checks[0].advice


def test_advice_agrees_with_the_figures():
    assert advice([ANSWER], run("+")) is None
    assert "made it worse (0% against 100% without the skill)" in advice([ANSWER], run("-"))
    assert "made no difference (50% against 50%" in advice([ANSWER], run("-"), run("+"), without="+-")
    assert "look at its description" in advice([ANSWER], run("+"), run("-", loaded=False))
    assert "name that is not listed" in advice([LOADED], run("-", loaded=False, failed_to_load=True))
    assert "quotes were not found" in advice([ANSWER], run("-", unquoted=[0]))
    assert "lacked a program" in advice([ANSWER], run("-", lacked=["qpdf"]), without="--")
    assert "ended on a question" in advice([ANSWER], run("-", asked_user=True), without="--")
    assert "narrow its description" in advice([UNLOADED], run("-"))
    assert "fails in every version" in advice([ANSWER, UNLOADED], run("-+", loaded=False), without="--")
    assert advice([ANSWER, UNLOADED], run("-+", loaded=False)) is None


@pytest.mark.parametrize(
    ("check", "left_out"),
    [
        ({"kind": "judged", "criterion": "Read skills/revenue/SKILL.md"}, True),
        ({"kind": "judged", "criterion": "The agent reads `references/fx.md` first."}, True),
        ({"kind": "judged", "criterion": "Reads references/fx.md and converts at its rate"}, False),
        ({"kind": "judged", "criterion": "Reads orders.csv"}, False),
        ({"kind": "tool_called", "tool": "read_skill_file"}, True),
        ({"kind": "tool_called", "tool": "read_skill_file", "arguments_pattern": "fx"}, True),
        ({"kind": "tool_called", "tool": "read_skill_file", "arguments_pattern": "payroll"}, False),
        ({"kind": "tool_called", "tool": "read_file", "arguments_pattern": "SKILL.md"}, True),
        ({"kind": "tool_called", "tool": "read_file"}, False),
        ({"kind": "tool_order", "before": "read_skill_file", "after": "run_query"}, True),
    ],
)
def test_reading_the_skill_is_no_gain_over_having_none(check, left_out):
    runs = [run(marks, version, n) for version, marks in [("tested", "++"), ("without", "-+")] for n in range(3)]
    result = summarise([task(check, ANSWER)], "revenue", design("tested", "without"), runs, complete=True)
    assert result.comparisons[0].delta == (0 if left_out else 0.5)


def doubts(result):
    assert result.standing == ("undecided" if result.doubts else result.verdict)
    return {doubt.code: doubt.detail for doubt in result.doubts}


def test_a_skill_that_never_loaded_is_in_doubt_unless_no_task_allows_it():
    def found(checks, loads, **fields):
        runs = [run("++", repeat=n, loaded=loaded, **fields) for n, loaded in enumerate(loads)]
        runs += [run("++", "without", n) for n in range(3)]
        return doubts(summarise([task(*checks)], "revenue", design("tested", "without"), runs, complete=True))

    assert "Tune its description" in found([ANSWER, ANSWER], [False] * 3)["skill_never_loaded"]
    assert "3 of 3 runs asked" in found([ANSWER, ANSWER], [False] * 3, failed_to_load=True)["skill_never_loaded"]
    assert not found([ANSWER, ANSWER], [False, False, True])
    never = {"kind": "tool_called", "tool": "load_skill", "max": 0}
    for forbidding in (UNLOADED, never, {"kind": "judged", "criterion": "Do not activate revenue for this request."}):
        assert not found([ANSWER, forbidding], [False] * 3)


def test_more_than_a_fifth_ungraded_is_a_doubt():
    assert not doubts(bench(tested="+ + + + x", without="- - - - x"))
    assert "1 of 3 runs without the skill" in doubts(bench(tested="+ + +", without="- - x"))["many_ungraded"]


@pytest.mark.parametrize(
    ("tested", "without", "in_doubt"),
    [
        ("q q q", "- - -", True),
        ("+ + q", "+ + +", True),
        ("+ + +", "q q q", True),
        ("+ " * 9 + "q", "- " * 10, False),
        ("- - q", "- - -", False),
    ],
)
def test_unfound_quotes_are_a_doubt_only_if_they_change_the_verdict_or_a_reading(tested, without, in_doubt):
    runs = [
        run(mark.replace("q", "-"), version, repeat, unquoted=[0] * (mark == "q"))
        for version, marks in [("tested", tested), ("without", without)]
        for repeat, mark in enumerate(marks.split())
    ]
    assert list(doubts(of_runs(runs))) == ["unverified_quotes"] * in_doubt


@pytest.mark.parametrize(
    ("code", "obstacle"), [("awaited_user", {"asked_user": True}), ("missing_program", {"lacked": ["qpdf"]})]
)
@pytest.mark.parametrize(("tested", "in_doubt"), [("o o -", True), ("o - +", False), ("o + + + +", False)])
def test_an_obstacle_is_a_doubt_if_most_failing_runs_met_it_and_the_benchmark_failed(code, obstacle, tested, in_doubt):
    runs = [run("-", **obstacle) if mark == "o" else run(mark) for mark in tested.split()]
    assert list(doubts(of_runs([*runs, *[run("-", "without")] * 3]))) == [code] * in_doubt


def test_a_pass_with_no_gain_says_so_with_the_extra_tokens():
    result = of_runs([run("+", tokens=1000), run("+", "without")] * 3)
    assert benchmark_headline(result).text == "100%, no gain over no skill, for 900 more tokens a run"
    assert result.decide(Gate()).summary == (
        "The tested version scores 100%, where 80% is needed. "
        "It shows no gain over no skill, for 900 more tokens a run (+0.0 points)."
    )


def wordy(repeats):
    graded = [run("-" if n == 7 else "+", repeat=n, notes={0: f"private {n}"}) for n in range(repeats)]
    causes = [Ungraded(stage="source", cause=f"private {n}") for n in range(repeats)]
    return of_runs(graded + [run("?", "without", n, ungraded=cause) for n, cause in enumerate(causes)])


def test_notes_and_causes_are_bounded_with_failures_first():
    result = wordy(500)
    notes = result.tasks[0].checks[0].versions[0].notes
    assert [note.text for note in notes] == ["private 7", "private 0", "private 1"]
    assert [group.runs for group in result.ungraded] == [1] * 10 + [490]


def test_hiding_details_removes_all_text_from_runs_and_keeps_the_scores():
    result = wordy(20)
    hidden = result.model_validate(result.model_dump(), context=Visibility(False, False, lambda user: False))
    assert "private" in result.model_dump_json()
    assert "private" not in hidden.model_dump_json()
    assert (hidden.versions, hidden.comparisons) == (result.versions, result.comparisons)
    assert sum(group.runs for group in hidden.ungraded) == 20


@st.composite
def benchmarks(draw):
    shapes = draw(st.lists(st.lists(st.sampled_from([ANSWER, LOADED]), min_size=1, max_size=3), max_size=3))
    runs = [
        run(marks, version, repeat, index, notes={0: f"{marks} {repeat}"}, seconds=0.1 * repeat)
        for index, checks in enumerate(shapes)
        for version in ("tested", "previous", "without")
        for repeat, marks in enumerate(
            draw(st.lists(st.text("+-", min_size=len(checks), max_size=len(checks)) | st.just("x"), max_size=5))
        )
    ]
    return [task(*checks) for checks in shapes], runs, draw(st.permutations(runs))


@given(benchmarks())
def test_any_result_agrees_with_itself_in_any_order_of_runs(benchmark):
    tasks, runs, shuffled = benchmark
    versions = design("tested", "previous", "without")
    result = summarise(tasks, "revenue", versions, runs, complete=True)
    assert result == summarise(tasks, "revenue", versions, shuffled, complete=True)
    measured = [comparison for comparison in result.comparisons if comparison.delta is not None]
    assert ("worse_than_baseline" in result.reasons) == any(c.delta < 0 for c in measured)
    for c in measured:
        low, high = c.interval
        assert c.delta == pytest.approx(c.tested_rate - c.baseline_rate)
        assert -1 <= low <= c.delta <= high <= 1
        assert low < high
        assert (c.reading == "no_clear_difference") == (low <= 0 <= high) >= bool(c.repeats_to_settle)
        assert c.wins + c.ties + c.losses + len(c.tasks_left_out) == len(tasks)


def test_a_design_compares_the_pairs_that_it_names_among_any_number_of_arms():
    marks = {"tested": "++", "short": "+-", "shorter": "--", "other without": "--"}
    pairs = [Pair(tested="tested", baseline="other without"), Pair(tested="short", baseline="shorter")]
    runs = [run(each, name, repeat) for name, each in marks.items() for repeat in range(3)]
    wanted = Design(arms=list(map(arm, marks)), pairs=pairs)
    result = summarise([task(ANSWER, LOADED)], "revenue", wanted, runs, complete=True)
    assert [version.version for version in result.versions] == list(marks)
    compared = [(c.version, c.baseline, c.delta, c.checks_left_out) for c in result.comparisons]
    assert compared == [("tested", "other without", 1, 1), ("short", "shorter", 0.5, 0)]
