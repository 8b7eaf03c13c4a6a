"""The `skilltrial` command."""

import gc
import io
import sys
from collections.abc import Sequence

import typer

from skilltrial.commands import authoring, history, service, testing, traffic
from skilltrial.status import ExitStatus

COLLECTION_THRESHOLDS = (20_000, 100)
"""Python's defaults have it search everything that was imported many times over in each test."""

cli = typer.Typer(
    help="Measure whether an agent skill helps, whether it loads when it should, and how to improve it.",
    epilog="Exit status: 0 passed, 1 did not pass, 2 bad input, 3 could not be decided.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
for group in (testing, traffic, authoring, history, service):
    cli.add_typer(group.commands)


def run(arguments: Sequence[str] | None = None) -> int:
    from skilltrial.failures import explain

    try:
        cli(arguments, prog_name="skilltrial")
    except SystemExit as leaving:
        return int(leaving.code or ExitStatus.PASSED)
    except Exception as error:
        return explain(error)
    return ExitStatus.PASSED


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    gc.set_threshold(*COLLECTION_THRESHOLDS)
    status = run()
    gc.freeze()  # the process is about to end, so a last search for garbage is wasted
    sys.exit(status)


if __name__ == "__main__":
    main()
