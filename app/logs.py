"""Structured logs on standard error: readable at a terminal, JSON anywhere else."""

import logging
import sys

import structlog

# These log whole URLs, statements or a line per job at the usual levels.
_QUIET = (
    "aiosqlite",
    "alembic",
    "anthropic",
    "arq",
    "botocore",
    "google_genai",
    "httpcore2",
    "httpx2",
    "mcp",
    "openai",
    "uvicorn",
)


def configure_logs(level: str) -> None:
    shared: list[structlog.typing.Processor] = [
        structlog.contextvars.merge_contextvars,
        structlog.stdlib.add_log_level,
        structlog.processors.TimeStamper(fmt="iso", utc=True),
        structlog.processors.format_exc_info,
    ]
    structlog.configure(
        processors=[*shared, structlog.stdlib.ProcessorFormatter.wrap_for_formatter],
        wrapper_class=structlog.make_filtering_bound_logger(level),
        logger_factory=structlog.stdlib.LoggerFactory(),
    )
    renderer: structlog.typing.Processor = structlog.processors.JSONRenderer()
    if sys.stderr.isatty():
        renderer = structlog.dev.ConsoleRenderer(repr_native_str=True)
    handler = logging.StreamHandler()
    handler.setFormatter(structlog.stdlib.ProcessorFormatter(processor=renderer, foreign_pre_chain=shared))
    logging.basicConfig(handlers=[handler], level=level.upper(), force=True)
    logging.captureWarnings(True)  # a library's warning is for the log, not for someone who runs a command
    for name in _QUIET:
        logging.getLogger(name).setLevel(logging.WARNING)
