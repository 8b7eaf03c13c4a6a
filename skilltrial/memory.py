"""How a process that runs the service gets and collects its memory."""

import ctypes
import gc
import sys

_TRIM_THRESHOLD, _MMAP_THRESHOLD, _ARENA_MAX = -1, -3, -8
_FEW_BLOCKS = 800_000
_SOON, _AT_THE_LATEST = 10, 60
"""In collections of the middle generation."""


def spare_memory() -> None:
    """By default glibc keeps what each thread once needed at its peak. Call this before starting threads."""
    if sys.platform == "linux" and (mallopt := getattr(ctypes.CDLL(None), "mallopt", None)):
        mallopt(_ARENA_MAX, 1)  # what one thread frees serves the next
        # A large value gets pages of its own, so it grows without being copied, and they are given back when it goes.
        mallopt(_MMAP_THRESHOLD, 1 << 20)
        mallopt(_TRIM_THRESHOLD, 2 << 20)


def keep_collections_short() -> None:
    """Every caller waits while garbage is collected, for about a second for each two million objects that are in use.

    So full collections are made early while few are, and seldom fall due in the middle of a large request.
    """
    gc.freeze()  # all that is loaded by now stays, and need not be looked through
    young, few = gc.get_threshold()[0], sys.getallocatedblocks() + _FEW_BLOCKS

    def plan_the_next(phase: str, _: object) -> None:
        if phase == "stop":
            gc.set_threshold(young, 1, _SOON if sys.getallocatedblocks() < few else _AT_THE_LATEST)

    gc.callbacks.append(plan_the_next)
