"""The rows that are reported, their targets, and the tables as Markdown."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from statistics import median

from benchmarks.edit_loop import Bill
from benchmarks.measure import Incomplete, Measurement
from benchmarks.tools import EARLIER, OURS, OURS_AT_OPENAI
from benchmarks.workload import CALLS_IN_FLIGHT, EDIT_LOOPS, SCENARIOS

HELP_SECONDS = 0.3

_FORMATS = {
    "start": "{:.2f} s",
    "seconds": "{:.2f} s",
    "cpu_ms_a_run": "{:.1f} ms",
    "memory_mb": "{:,.0f} MB",
    "judge_mb": "{:.2f} MB",
    "cost": "{:,.0f}",
    "requests": "{:,.0f}",
}

Figure = float | Incomplete
_NOT_RUN = Incomplete("not run")


@dataclass(frozen=True)
class Row:
    title: str
    scenario: str
    figure: str
    target: float | None = None
    """How many times skilltrial's figure the best peer's must be, at least."""


ROWS = {
    "slow": Row("90 runs, 500 ms model", "90_runs_500ms", "seconds", 2),
    "runs": Row("900 runs, instant model", "900_runs", "seconds", 5),
    "bytes": Row("sent to the judges, 90 runs", "90_runs_500ms", "judge_mb", 2.5),
    "cpu": Row("CPU a run, 900 runs", "900_runs", "cpu_ms_a_run"),
    "probes": Row("3,000 probes, instant model", "3000_probes", "seconds"),
    "memory": Row("peak memory, 900 runs", "900_runs", "memory_mb", 1 / 1.1),
    "start": Row("start to first model call", "9_runs", "start", 1 / 1.7),
}
ROWS_WITH_N = [name for name in ROWS if name != "start"]
OWN_ROWS = {
    "floor": ["90_runs_500ms"],
    "flat": ["900_runs_n", "9000_runs_n"],
    "flat_tasks": ["900_runs_n", "9000_runs_1000_tasks_n"],
    "help": [],
}
"""Rows about skilltrial alone, and the scenarios that each needs."""
BILL_ROWS = {"bill": list(EDIT_LOOPS)[:1], "other_bills": list(EDIT_LOOPS)[1:]}
"""Only the first shape has targets."""


class Results:
    def __init__(self, peers: Sequence[str]) -> None:
        self.peers = peers
        self.jobs: dict[tuple[str, str], list[Measurement | Incomplete]] = defaultdict(list)
        self.bills: dict[tuple[str, str], Bill | Incomplete] = {}
        self.help: list[Figure] = []

    def billed(self, tool: str, shape: str, name: str) -> Figure:
        bill = self.bills.get((tool, shape), _NOT_RUN)
        return bill if isinstance(bill, Incomplete) else getattr(bill, name)

    def figure(self, tool: str, scenario: str, name: str) -> Figure:
        jobs = self.jobs[tool, scenario]
        return _median([job if isinstance(job, Incomplete) else getattr(job, name) for job in jobs])

    def best_peer(self, row: Row) -> Figure:
        return _best([self.figure(peer, row.scenario, row.figure) for peer in self.peers])


def tables(results: Results, names: Sequence[str]) -> str:
    rows = [ROWS[name] for name in names if name in ROWS]
    shapes = [shape for name in names for shape in BILL_ROWS.get(name, ())]
    alone = {
        "floor": _floor(results),
        "flat": _flat(results, "ten times the repeats", "9000_runs_n"),
        "flat_tasks": _flat(results, "ten times the tasks", "9000_runs_1000_tasks_n"),
        "help": _help(results),
    }
    verdict = ["ratio", "target", "met"]
    parts = [
        _table(
            ["a test and four edits", OURS_AT_OPENAI, OURS, EARLIER, *results.peers],
            [_billed(results, shape, figure) for shape in shapes for figure in ("cost", "requests")],
        ),
        *(
            _table(
                ["a test and four edits", ours, "against", *verdict],
                [line for shape in shapes for line in _savings(results, ours, shape)],
            )
            for ours in (OURS_AT_OPENAI, OURS)
        ),
        _table(
            ["without `n`", OURS, *results.peers, "best peer ÷ skilltrial", "target", "met"],
            [_compared(results, row) for row in rows],
        ),
        _table(
            ["through a named provider", OURS, "best peer ÷ skilltrial"],
            [_named(results, row) for row in rows],
        ),
        _table(
            ["with `n`", OURS, EARLIER, *verdict],
            [_with_n(results, ROWS[name]) for name in names if name in ROWS_WITH_N],
        ),
        _table(["skilltrial alone", "measured", "against", *verdict], [alone[name] for name in alone if name in names]),
    ]
    return "\n\n".join(filter(None, parts))


def _billed(results: Results, shape: str, figure: str) -> list[str]:
    figures = (results.billed(tool, shape, figure) for tool in (OURS_AT_OPENAI, OURS, EARLIER, *results.peers))
    return [f"{shape}: {'bill' if figure == 'cost' else figure}", *(_shown(each, figure) for each in figures)]


def _savings(results: Results, ours: str, shape: str) -> Iterator[list[str]]:
    lines = [
        ("bill, against the earlier release", "cost", [EARLIER], 0.4),
        ("requests, against the earlier release", "requests", [EARLIER], 1 / 6),
        ("bill, against the best peer", "cost", results.peers, 2 / 3),
    ]
    for title, figure, others, most in lines:
        against = _best([results.billed(tool, shape, figure) for tool in others])
        target = most if shape in BILL_ROWS["bill"] else None
        yield _within(f"{shape}: {title}", results.billed(ours, shape, figure), against, figure, target)


def _compared(results: Results, row: Row) -> list[str]:
    figures = [results.figure(tool, row.scenario, row.figure) for tool in (OURS, *results.peers)]
    ratio = _ratio(results.best_peer(row), figures[0])
    cells = [row.title, *(_shown(each, row.figure) for each in figures), _times(ratio)]
    if row.target is None:
        return [*cells, "", ""]
    return [*cells, f"≥ {row.target:.2g}x", "unknown" if ratio is None else "yes" if ratio >= row.target else "NO"]


def _named(results: Results, row: Row) -> list[str]:
    ours = results.figure(OURS, f"{row.scenario}_named", row.figure)
    return [row.title, _shown(ours, row.figure), _times(_ratio(results.best_peer(row), ours))]


def _with_n(results: Results, row: Row) -> list[str]:
    ours, earlier = (results.figure(tool, f"{row.scenario}_n", row.figure) for tool in (OURS, EARLIER))
    return _within(row.title, ours, earlier, row.figure, 1)


def _floor(results: Results) -> list[str]:
    scenario = ROWS["slow"].scenario
    seconds, calls = (results.figure(OURS, scenario, name) for name in ("seconds", "calls"))
    floor = calls if isinstance(calls, Incomplete) else calls * SCENARIOS[scenario].model["latency"] / CALLS_IN_FLIGHT
    title = f"{ROWS['slow'].title}, against the floor for its calls"
    return _within(title, seconds, floor, "seconds", 1.3)


def _flat(results: Results, title: str, scenario: str) -> list[str]:
    small, large = (results.figure(OURS, each, "memory_mb") for each in ("900_runs_n", scenario))
    return _within(f"peak memory, 9,000 runs ({title}), against 900", large, small, "memory_mb", 1.1)


def _help(results: Results) -> list[str]:
    return _within("`--help`, against its limit", _median(results.help), HELP_SECONDS, "seconds", 1)


def _within(title: str, measured: Figure, against: Figure, figure: str, most: float | None) -> list[str]:
    ratio = _ratio(measured, against)
    cells = [title, _shown(measured, figure), _shown(against, figure), _times(ratio)]
    if most is None:
        return [*cells, "", ""]
    return [*cells, f"≤ {most:.3g}x", "unknown" if ratio is None else "yes" if ratio <= most else "NO"]


def _best(figures: Sequence[Figure]) -> Figure:
    """Unknown if any failed, since that one might have been the best."""
    measured = [figure for figure in figures if not isinstance(figure, Incomplete)]
    failure = next((figure for figure in figures if isinstance(figure, Incomplete)), None)
    return failure or min(measured, default=_NOT_RUN)


def _median(figures: Sequence[Figure]) -> Figure:
    """One failed job voids the figure."""
    failures = [figure for figure in figures if isinstance(figure, Incomplete)]
    measured = [figure for figure in figures if not isinstance(figure, Incomplete)]
    return failures[0] if failures else median(measured) if measured else _NOT_RUN


def _ratio(above: Figure, below: Figure) -> float | None:
    return None if isinstance(above, Incomplete) or isinstance(below, Incomplete) else above / below


def _shown(value: Figure, figure: str) -> str:
    if isinstance(value, Incomplete):
        return str(value) if value is _NOT_RUN else f"failed: {value}"
    return _FORMATS[figure].format(value)


def _times(ratio: float | None) -> str:
    return "unknown" if ratio is None else f"{ratio:#.3g}x"


def _table(head: list[str], rows: list[list[str]]) -> str:
    lines: Iterable[list[str]] = [head, ["---"] * len(head), *rows] if rows else []
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)
