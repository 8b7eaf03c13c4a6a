"""Which words a request shares with a description, and which requests say nearly the same."""

import math
import re
from collections import Counter, defaultdict, deque
from collections.abc import Sequence
from functools import lru_cache

from app.domain.grading.prose import UNSPACED
from app.domain.transcript import Message

ECHO_SHARE = 1 / 3
NEARLY_THE_SAME = 0.65
"""Shared words over all words."""

_READ_CHARACTERS = 2000
_STEM_LETTERS = 6
_RECENT_CANDIDATES = 30
# Scripts written without spaces are read as overlapping pairs of characters.
_WORD = re.compile(rf"(?=([{UNSPACED}]{{2}}))|([^\W_{UNSPACED}]+)")
_SUFFIX = re.compile(r"(?<=[^\W\d]{3})(?:ing|ed|es|e|s)$")
_COMMON = """
    a about all an and any are as at be been but by can could d did do does for from get had has have hello hey hi
    how i if in into is it its just let like ll m me my need no not now of on or our please re s should skill so t
    tell thanks that the their them there these they this those to up us use ve want was we were what when where
    which who why will with would you your
"""
_COMMON_WORDS = frozenset(_COMMON.split())


def plain(text: str) -> str:
    """Equal for texts that differ only in case and spacing."""
    return " ".join(text.casefold().split())


def key_words(text: str, most_characters: int | None = _READ_CHARACTERS) -> frozenset[str]:
    words = {pair or word for pair, word in _WORD.findall(text[:most_characters].casefold())}
    return frozenset(map(_stem, words - _COMMON_WORDS))


def echoes(request: str, description_words: frozenset[str]) -> bool:
    """Whether a request leans on a description's own words."""
    words = [word for word in key_words(request) if not word.isdigit()]
    return bool(words) and sum(word in description_words for word in words) >= ECHO_SHARE * len(words)


def same_texts(texts: Sequence[str]) -> list[list[int]]:
    """Positions, grouped by text."""
    groups = defaultdict(list)
    for position, text in enumerate(texts):
        groups[plain(text)].append(position)
    return list(groups.values())


def similar_texts(texts: Sequence[str]) -> list[list[int]]:
    """Positions, grouped so that a text stands with its near-duplicates, and with theirs."""
    by_words = defaultdict(list)
    for position, text in enumerate(texts):
        by_words[key_words(text) or frozenset([plain(text)])].append(position)
    groups: dict[int, list[int]] = defaultdict(list)
    for leader, positions in zip(_leaders(list(by_words)), by_words.values(), strict=True):
        groups[leader] += positions
    return list(groups.values())


@lru_cache(maxsize=8192)
def _stem(word: str) -> str:
    return _SUFFIX.sub("", word)[:_STEM_LETTERS] if word.isalpha() else word


def _leaders(sets: list[frozenset[str]]) -> list[int]:
    """One number for each chain of similar sets.

    Two similar sets must share one of their rarest words, so only those are looked up. Each word remembers its latest
    sets only, which keeps a corpus with a small vocabulary from costing a comparison of every pair.
    """
    frequency = Counter(word for words in sets for word in words)
    leader = list(range(len(sets)))
    seen_in: dict[str, deque[int]] = defaultdict(lambda: deque(maxlen=_RECENT_CANDIDATES))

    def leader_of(index: int) -> int:
        while leader[index] != index:
            leader[index] = leader[leader[index]]
            index = leader[index]
        return index

    for index, words in enumerate(sets):
        may_differ = len(words) - math.ceil(NEARLY_THE_SAME * len(words))
        rarest = sorted(words, key=lambda word: (frequency[word], word))[: may_differ + 1]
        for other in sorted({other for word in rarest for other in seen_in[word]}):
            shared = len(words & sets[other])
            if shared >= NEARLY_THE_SAME * (len(words) + len(sets[other]) - shared):
                leader[leader_of(other)] = leader_of(index)
        for word in rarest:
            seen_in[word].append(index)
    return [leader_of(index) for index in range(len(sets))]


def wording_of(request: str, turns: Sequence[Message]) -> tuple[str, ...]:
    """Equal for two cases that put the same request after the same turns."""
    return (*map(repr, turns), plain(request))
