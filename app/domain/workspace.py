"""A run's workspace as tasks and checks know it: the files that go in, and what is there at the end."""

import base64
import hashlib
import re
from typing import Annotated, Literal, Protocol, Self

from pydantic import AfterValidator, Field

from app.domain.base import Input, Model
from app.domain.pieces import decoded_pieces, joined
from app.domain.skills.text import MAX_FILES, FilePath

WORKSPACE = "/workspace"
BASH, READ_FILE, WRITE_FILE = "bash", "read_file", "write_file"
NO_WORKSPACE = "the runs have no workspace (give the Mind a source of kind `workspace`, or use --workspace)"
MAX_COMMAND_BYTES = 100_000
"""Linux takes no longer argument than 128 kB."""
_FIRST_TIME = 1_700_000_000
"""The time of a task's files. Zip files, and so Office's, cannot hold one before 1980."""


def _decodes(text: str) -> str:
    try:
        base64.b64decode(text, validate=True)
    except ValueError:
        raise ValueError("not valid Base64") from None
    return text


class BinaryFile(Input):
    base64: Annotated[str, AfterValidator(_decodes)]


FileContent = str | BinaryFile
TaskFiles = Annotated[dict[FilePath, FileContent], Field(max_length=MAX_FILES)]


def as_text(data: bytes) -> str | None:
    """None for a binary file."""
    try:
        return None if b"\0" in data else joined(decoded_pieces(data))
    except UnicodeDecodeError:
        return None


def content_of(data: bytes) -> FileContent:
    text = as_text(data)
    return BinaryFile(base64=base64.b64encode(data).decode()) if text is None else text


def bytes_of(content: FileContent) -> bytes:
    return content.encode() if isinstance(content, str) else base64.b64decode(content.base64)


def folder_of_skill(name: str) -> str:
    return "/skills/" + re.sub(r"^\.|[^\w.-]", "-", name)


class Entry(Model):
    kind: Literal["file", "folder", "link"]
    mode: int
    time: int = _FIRST_TIME
    size: int = 0
    digest: str = ""
    """SHA-256 of a file's content."""
    target: str = ""
    """Where a link points."""

    @classmethod
    def of(cls, content: bytes) -> Self:
        mode = 0o755 if content.startswith(b"#!") else 0o644
        return cls(kind="file", mode=mode, size=len(content), digest=hashlib.sha256(content).hexdigest())


Manifest = dict[str, Entry]
"""By absolute path in the sandbox."""
Changes = dict[str, Entry | None]
"""What one command did to a manifest. None is a deletion."""


class MadeFile(Model):
    """A file that a run added to its workspace, changed or deleted."""

    path: str
    change: Literal["added", "changed", "deleted"]
    size: int = 0
    digest: str | None = None
    """SHA-256 of its content. Null for a deleted file."""
    text: str | None = None
    """Of a text file, a PDF or an Office document. The end of a long one is cut, with a mark."""
    diff: str | None = None
    """Of a changed file's text."""


class CommandResult(Model):
    status: int | None
    """The exit status. Null when a limit stopped the command."""
    output: str
    limit: str | None = None
    """What it did to be stopped, such as `ran for over 120 seconds`."""

    @property
    def ending(self) -> str:
        return f"The command {self.limit}, and was stopped." if self.limit else f"The exit status was {self.status}."


class UnreadableDocument(Exception):
    """Its message goes on from the file's path."""

    def __init__(self, cause: str, *, damaged: bool) -> None:
        super().__init__(cause)
        self.damaged = damaged
        """Otherwise its reader met a limit."""


class FinishedWorkspace(Protocol):
    """What checks may ask of a workspace once the chat is over. Nothing here changes it."""

    paths: list[str]
    """Its regular files, from its top."""

    async def text(self, path: str) -> str | None:
        """Of a text file, a PDF or an Office document, and None for other files. Raises `UnreadableDocument`."""

    def is_as_given(self, path: str) -> bool:
        """Whether the run left the file as the task gave it."""

    async def verify(self, command: str) -> CommandResult:
        """Run a command in a copy that also holds the task's `check_files`."""
