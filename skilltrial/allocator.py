"""Settings for glibc's allocator, which by default keeps what each thread once needed at its peak."""

import ctypes
import sys

_TRIM_THRESHOLD, _MMAP_THRESHOLD, _ARENA_MAX = -1, -3, -8


def spare_memory() -> None:
    """Call it before starting threads. Other allocators are left as they are."""
    if sys.platform == "linux" and (mallopt := getattr(ctypes.CDLL(None), "mallopt", None)):
        mallopt(_ARENA_MAX, 1)  # what one thread frees serves the next
        # A large value gets pages of its own, so it grows without being copied, and they are given back when it goes.
        mallopt(_MMAP_THRESHOLD, 1 << 20)
        mallopt(_TRIM_THRESHOLD, 2 << 20)
