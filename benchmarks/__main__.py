"""Run skilltrial and its peers on the same work, and print the tables of docs/performance.md."""

import argparse
import os
import socket
import subprocess
import sys
from collections.abc import Callable, Collection, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import TypeVar

from benchmarks.edit_loop import measure_edit_loop
from benchmarks.measure import Incomplete, Measurement, measure, mock_model, time_help
from benchmarks.table import BILL_ROWS, OWN_ROWS, ROWS, ROWS_WITH_N, Results, tables
from benchmarks.tools import EARLIER, OURS, OURS_AT_OPENAI, VERSIONS, Installed, install
from benchmarks.workload import EDIT_LOOPS, SCENARIOS, through_openai

T = TypeVar("T")

REPEATED_UP_TO_SECONDS = 10
WARM_UP = "9_runs"


def main() -> int:
    options = _options()
    root = options.root.resolve()
    if not options.isolated:
        for peer in options.peers:
            install(peer, root)
        _enter_a_loopback_only_network()
    if [name for _, name in socket.if_nameindex()] != ["lo"]:
        sys.exit("The tools run only in a network namespace that has nothing but loopback.")
    subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
    results, installed = Results(options.peers), Installed(root, options.earlier and options.earlier.absolute())
    _measure_times(results, options.rows, options.repeats, installed)
    _measure_bills(results, options.rows, installed)
    print(tables(results, options.rows))
    outcomes = [*results.help, *results.bills.values(), *(job for jobs in results.jobs.values() for job in jobs)]
    return int(any(isinstance(outcome, Incomplete) for outcome in outcomes))


def _options() -> argparse.Namespace:
    rows, root = [*BILL_ROWS, *ROWS, *OWN_ROWS], os.environ.get("PEERS_ROOT") or Path.home() / ".cache/skilltrial-peers"
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("--rows", nargs="+", choices=rows, default=rows)
    parser.add_argument("--peers", nargs="*", choices=VERSIONS, default=list(VERSIONS), help="with no name, none")
    once = f"a job that takes over {REPEATED_UP_TO_SECONDS} s runs once"
    parser.add_argument("--repeats", type=int, choices=range(1, 100), metavar="N", default=3, help=once)
    parser.add_argument("--root", type=Path, default=Path(root), help="for the peers and the jobs; or PEERS_ROOT")
    parser.add_argument("--earlier", type=Path, metavar="COMMAND", help="the path of an earlier release's `skilltrial`")
    parser.add_argument("--isolated", action="store_true", help=argparse.SUPPRESS)
    return parser.parse_args()


def _enter_a_loopback_only_network() -> None:
    """promptfoo posts an event even with its telemetry off."""
    unshare = ["unshare", "--net", *(["--map-root-user"] if os.geteuid() else [])]
    os.execvp("unshare", [*unshare, sys.executable, "-m", "benchmarks", *sys.argv[1:], "--isolated"])


def _measure_times(results: Results, rows: Collection[str], repeats: int, installed: Installed) -> None:
    jobs = _jobs(rows, results.peers, with_earlier=bool(installed.earlier))
    with mock_model() as url:
        # So that none pays for compiling bytecode or for a cold disk.
        for tool, name in dict.fromkeys((tool, WARM_UP + "_named" * name.endswith("_named")) for tool, name in jobs):
            _attempt(f"{tool}, warming up", measure, tool, SCENARIOS[name], url, installed)
        for _ in range(repeats):
            for tool, name in jobs:
                earlier = results.jobs[tool, name]
                if all(isinstance(job, Measurement) and job.seconds <= REPEATED_UP_TO_SECONDS for job in earlier):
                    earlier.append(_attempt(f"{tool}, {name}", measure, tool, SCENARIOS[name], url, installed))
            if "help" in rows:
                results.help.append(_attempt(f"{OURS} --help", time_help, installed.root))


def _jobs(rows: Collection[str], peers: Sequence[str], *, with_earlier: bool) -> list[tuple[str, str]]:
    """The tools take turns at each scenario, so that a drift in the machine's speed hits all alike."""
    compared = [ROWS[name].scenario for name in rows if name in ROWS]
    with_n = [f"{ROWS[name].scenario}_n" for name in rows if name in ROWS_WITH_N]
    own = [scenario for name in rows for scenario in OWN_ROWS.get(name, ())]
    wanted = {
        OURS: [*compared, *(f"{scenario}_named" for scenario in compared), *with_n, *own],
        EARLIER: with_n if with_earlier else [],
        **dict.fromkeys(peers, compared),
    }
    return [(tool, name) for name in SCENARIOS for tool in wanted if name in wanted[tool]]


def _measure_bills(results: Results, rows: Collection[str], installed: Installed) -> None:
    """Nothing here is timed, so the tools run side by side, each against a mock of its own."""
    shapes = [shape for name in rows for shape in BILL_ROWS.get(name, ())]

    def measure_shapes(tool: str) -> None:
        for shape in shapes:
            bill = _attempt(f"{tool}, {shape}", measure_edit_loop, tool, EDIT_LOOPS[shape], installed)
            results.bills[tool, shape] = bill
            if tool == OURS:
                named = through_openai(EDIT_LOOPS[shape])
                bill = _attempt(f"{OURS_AT_OPENAI}, {shape}", measure_edit_loop, tool, named, installed)
                results.bills[OURS_AT_OPENAI, shape] = bill

    with ThreadPoolExecutor() as threads:
        list(threads.map(measure_shapes, [OURS, *([EARLIER] if installed.earlier else []), *results.peers]))


def _attempt(title: str, job: Callable[..., T], *arguments: object) -> T | Incomplete:
    outcome: T | Incomplete
    try:
        outcome = job(*arguments)
    except Incomplete as failure:
        outcome = failure
    print(f"{title}: {outcome!r}", file=sys.stderr)
    return outcome


if __name__ == "__main__":
    sys.exit(main())
