"""A benchmark's result as blocks. The first of its versions is the tested one."""

from collections.abc import Iterator, Sequence

from app.domain.benchmark.result import (
    BenchmarkResult,
    CheckSummary,
    Comparison,
    TaskResult,
    UngradedRuns,
    VersionResult,
)
from app.domain.benchmark.reuse import reuse_phrase
from app.domain.report import (
    READING_TONES,
    Axis,
    Badge,
    Block,
    CasesBlock,
    ChartBlock,
    Measure,
    NotesBlock,
    ReportCase,
    TableBlock,
    Tone,
)
from app.domain.standing import standing_of
from app.domain.words import (
    NOT_MEASURED,
    baseline_phrase,
    counted,
    label,
    model_of,
    number,
    percent,
    points,
    version_phrase,
)

FAILING_CHECKS_LISTED = 100

_AXIS_ENDS = (0.1, 0.2, 0.4, 0.6, 0.8, 1.0)
_VERSION_TONES: dict[str, Tone] = {"tested": "main", "without": "plain"}
_VERSION_COLUMNS = (
    "Version",
    "Pass rate",
    "Spread",
    "Graded runs",
    "Loaded the skill",
    "Tokens a run",
    "Judges’ tokens",
    "Seconds a run",
)
_BADGES = {
    "flaky": Badge("Flaky", "unsure"),
    "same_in_all_versions": Badge("Does not tell versions apart"),
    "fails_in_all_versions": Badge("Fails in every version", "bad"),
    "followed": Badge("Followed", "good"),
    "partly_followed": Badge("Partly followed", "unsure"),
    "ignored": Badge("Loaded and ignored", "bad"),
    "made_worse": Badge("Made it worse", "bad"),
    "never_loaded": Badge("Never loaded", "bad"),
}


def benchmark_blocks(result: BenchmarkResult, *, with_checks: bool = True) -> Iterator[Block]:
    if result.models:
        yield CasesBlock("Models", [_model(each) for each in result.models], ordered=True)
        yield NotesBlock("Between models", [_between_models(each) for each in result.model_comparisons])
        yield tasks_by_model(result)
        return
    yield _rate_chart(result)
    yield _delta_chart(result.comparisons)
    yield NotesBlock("Comparisons", [_comparison_text(comparison) for comparison in result.comparisons])
    yield TableBlock("Versions", _VERSION_COLUMNS, [_version_row(each, result.threshold) for each in result.versions])
    if reused := sum(each.reused_runs for each in result.versions):
        phrase = reuse_phrase(reused, sum(each.reused_grades for each in result.versions))
        yield NotesBlock("", [f"This test saved tokens by reusing {phrase}."], "quiet")
    yield CasesBlock("Tasks", [_task(task, result, with_checks) for task in result.tasks])
    yield failing_checks(result, FAILING_CHECKS_LISTED)
    yield ungraded_table(result.ungraded)


def failing_checks(result: BenchmarkResult, most: int) -> CasesBlock:
    failing = _by_cost(result)
    listed = [_failing_check(result.number_of(task), task, check) for task, check in failing[:most]]
    return CasesBlock("Failing checks", listed, unlisted=len(failing) - len(listed))


def ungraded_table(ungraded: Sequence[UngradedRuns]) -> TableBlock:
    rows = [[label(group.stage), group.cause or "Not shown", number(group.runs)] for group in ungraded]
    return TableBlock("Ungraded runs, which neither pass nor fail", ["Stage", "Cause", "Runs"], rows, text_columns=2)


def comparison_measure(name: str, comparison: Comparison) -> Measure:
    """For a table's cell: the delta in points, and its reading if that is clear."""
    if comparison.delta is None:
        return Measure(name, NOT_MEASURED)
    return Measure(
        name, points(comparison.delta) + f" {comparison.reading}" * (comparison.reading in ("better", "worse"))
    )


def tasks_by_model(result: BenchmarkResult, first_subject: int = 0) -> CasesBlock:
    """Each task with the tested version's rate on each model, or on the only one."""
    results = result.models or [result]
    cases = [
        ReportCase(
            f"{result.number_of(task)}. {task.title}",
            measures=[rate_on_model(each, each.tasks[task.task].versions[0].pass_rate) for each in results],
            subject=first_subject + task.task,
        )
        for task in result.tasks
    ]
    return CasesBlock("Tasks", cases)


def rate_on_model(result: BenchmarkResult, rate: float | None) -> Measure:
    return Measure(f"On {result.model}" if result.model else "Pass rate", percent(rate, result.threshold))


def _model(result: BenchmarkResult) -> ReportCase:
    tested, *baselines = result.versions
    measures = [
        Measure("Pass rate", percent(tested.pass_rate, result.threshold), tested.pass_rate),
        *(comparison_measure(f"Against {baseline_phrase(each.baseline)}", each) for each in result.comparisons),
        Measure("Tokens a run", number(tested.tokens_per_run)),
        *(Measure(f"Tokens {version_phrase(each.version)}", number(each.tokens_per_run)) for each in baselines),
    ]
    return ReportCase(
        result.model or "",
        result.standing,
        measures=measures,
        lines=[_comparison_text(each) for each in result.comparisons],
        blocks=[failing_checks(result, FAILING_CHECKS_LISTED), ungraded_table(result.ungraded)],
        open=result.standing != "passed",
        group="models",
    )


def _between_models(comparison: Comparison) -> str:
    return f"On {model_of(comparison.version)}: {_comparison_text(comparison)}"


def _rate(version: str, rate: float | None, threshold: float) -> Measure:
    return Measure(label(version), percent(rate, threshold), rate, tone=_VERSION_TONES.get(version, "other"))


def _rate_chart(result: BenchmarkResult) -> ChartBlock:
    rates = [_rate(each.version, each.pass_rate, result.threshold) for each in result.versions]
    axis = Axis(mark=result.threshold, labels=("0%", f"{percent(result.threshold)} to pass", ""))
    return ChartBlock("Pass rate", rates, axis, repeats=True)


def _delta_chart(comparisons: list[Comparison]) -> ChartBlock:
    furthest = max((abs(end) for each in comparisons for end in each.interval or ()), default=0)
    end = next(end for end in _AXIS_ENDS if end >= furthest)
    axis = Axis(-end, end, mark=0, labels=(f"−{100 * end:.0f} worse", "0", f"better +{100 * end:.0f}"))
    return ChartBlock("Difference, with its 95% interval", [_delta(each) for each in comparisons], axis, repeats=True)


def _delta(comparison: Comparison) -> Measure:
    name = f"Against {baseline_phrase(comparison.baseline)}"
    delta, interval, reading = comparison.delta, comparison.interval, comparison.reading
    if delta is None or interval is None or reading is None:
        return Measure(name, NOT_MEASURED, note="Nothing to compare.")
    tone, ends = READING_TONES[reading], " to ".join(map(points, interval))
    return Measure(name, f"{points(delta)} points", delta, interval, tone, Badge(label(reading), tone), ends)


def _comparison_text(comparison: Comparison) -> str:
    if comparison.delta is None:
        return comparison.explanation
    text = f"{comparison.explanation} Tasks: {comparison.wins} won, {comparison.ties} tied, {comparison.losses} lost."
    if comparison.checks_left_out:
        text += f" Both sides leave out {counted(comparison.checks_left_out, 'check')} on loading or reading the skill."
    if comparison.tasks_left_out:
        text += f" {counted(len(comparison.tasks_left_out), 'task')} could not be compared."
    return text


def _version_row(version: VersionResult, threshold: float) -> list[str]:
    failed = version.failed_load_runs
    return [
        label(version.version),
        percent(version.pass_rate, threshold),
        NOT_MEASURED if version.spread is None else f"± {percent(version.spread)}",
        f"{version.graded_runs:,} of {version.runs:,}",
        f"{version.loaded_runs:,} of {version.runs:,}" + (f" ({failed:,} tried a wrong name)" if failed else ""),
        number(version.tokens_per_run),
        number(version.judge_tokens_per_run),
        number(version.seconds_per_run, 1),
    ]


def _task(task: TaskResult, result: BenchmarkResult, with_checks: bool) -> ReportCase:
    return ReportCase(
        f"{result.number_of(task)}. {task.title}",
        result.standing_of(task),
        excused=not result.is_to_blame(task),
        badges=[_BADGES[code] for code in task.badges],
        measures=[_rate(each.version, each.pass_rate, result.threshold) for each in task.versions],
        blocks=[CasesBlock("", [_check(check) for check in task.checks])] if with_checks else (),
        group="tasks",
        subject=task.task,
    )


def _check(check: CheckSummary) -> ReportCase:
    tested, compliance = check.versions[0], check.compliance
    measures = [
        Measure(label(rate.version), f"{rate.passed_runs} of {rate.graded_runs}" if rate.graded_runs else NOT_MEASURED)
        for rate in check.versions
    ]
    notes = [
        f"{label(rate.version)}, {'passed' if note.passed else 'failed'}: {note.text}"
        for rate in check.versions
        for note in rate.notes
    ]
    return ReportCase(
        check.summary,
        standing_of(None if tested.pass_rate is None else tested.pass_rate == 1),
        badges=[_BADGES[code] for code in [*check.badges, *([compliance.reading] if compliance else [])]],
        measures=[*measures, Measure("Once loaded", percent(compliance.loaded_rate if compliance else None))],
        blocks=[NotesBlock("", notes, "quiet")] if notes else [],
    )


def _by_cost(result: BenchmarkResult) -> list[tuple[TaskResult, CheckSummary]]:
    """The costliest first. A check costs its share of its task's rate each time that it fails."""
    costs = [
        ((1 - rate) / len(task.checks), task, check)
        for task in result.tasks
        for check in task.checks
        if (rate := check.versions[0].pass_rate) is not None and rate < 1
    ]
    return [(task, check) for _, task, check in sorted(costs, key=lambda each: -each[0])]


def _failing_check(task_number: int, task: TaskResult, check: CheckSummary) -> ReportCase:
    tested, *baselines = check.versions
    others = "".join(f"; {each.passed_runs} of {each.graded_runs} {version_phrase(each.version)}" for each in baselines)
    lines = [
        f"Passed in {tested.passed_runs} of {counted(tested.graded_runs, 'run')}{others}.",
        next((f"Evidence: {note.text}" for note in tested.notes if not note.passed), None),
        check.advice,
    ]
    title = f"Task {task_number}: {check.summary}"
    return ReportCase(title, "failed", lines=[line for line in lines if line], subject=task.task)
