"""Finding a judge's quote in what it was shown: the same words and numbers in the same order, however typeset."""

import html
import re
import unicodedata
from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from functools import cached_property
from itertools import accumulate

from pydantic import Field

from app.domain.base import Model
from app.domain.grading.passages import Passage
from app.domain.grading.prose import UNSPACED

SHORTEST_QUOTE = 4
MOST_PIECES = 10
_SEARCH_EFFORT = 20
"""How many times over a passage may be read for one piece. It keeps the search linear in repetitive text."""

_ELLIPSIS = re.compile(r"\.{3,}|…|\. \. \.")
_WRAPPING = " \n.…!*_`\"'"
_FILLER = "\0"
_PLAIN = str.maketrans(
    dict.fromkeys("‘’′", "'")
    | dict.fromkeys("‐‑‒–−", "-")
    | {"‹": "<", "›": ">", "≤": "<=", "≥": ">=", "≠": "!="}
    | dict.fromkeys(f"\\\u00ad\u200b\ufeff{_FILLER}", "")
)
_ESCAPE = re.compile(
    r"""\\u(?P<high>[dD][89abAB][0-9a-fA-F]{2})\\u(?P<low>[dD][c-fC-F][0-9a-fA-F]{2})
      | \\u(?P<code>[0-9a-fA-F]{4})
      | (?P<entity>&\#?\w{2,6};)
      | (?P<comma>\{,\})
      | \\(?:text[a-z]{0,2}|math[a-z]{2}|boxed)(?=\{)
      | \\[nrt]""",
    re.VERBOSE,
)
# What a reader of the rendered page does not see, or does not take for a part of the sentence.
_MARKDOWN = re.compile(
    r"""(?<=\])\([^()\s]*+\) | \[\^?[\dx]\] | </?[a-z]{1,6}\ ?/?> | ```\w++
      | ^[ \t>#*]*+\d{1,3}[.)](?=[ *])""",
    re.VERBOSE | re.MULTILINE,
)
_TOKEN = re.compile(
    rf"""(?P<minus>(?<![^\W_{UNSPACED}])(?<![%)-])-[*_]{{0,2}}(?:[$€£¥₹]\ ?)?)?
         (?P<number>(?:(?<![\w.)])\.)?\d++(?:,\d{{3}}(?!\d)|\.\d++)*+)
      | ^[ \t>]++
      | (?P<sign>!= | (?<![-=])[<>](?==?\ ?[-$]?\d) | (?<=\d)\ ?\+(?=\ ?\d))
      | (?P<word>[{UNSPACED}] | [^\W\d_{UNSPACED}]++(?:'t\b)?)""",
    re.VERBOSE | re.MULTILINE,
)
_NEGATION = r"(?:\bnot|\bcannot|n't|\bnever)[ *_]+"
_NEGATION_JUST_BEFORE = re.compile(rf"{_NEGATION}\Z")
_NEGATION_LEFT_OUT = re.compile(rf"(?:{_NEGATION}|\bno )(?:\w+[ *_]+){{0,3}}\Z")
_NEGATION_REACH = 60
_SURROUNDINGS = 80
_NOT_LETTERS = bytes(code for code in range(128) if not chr(code).isalpha())


class Span(Model):
    """The characters `start:end` of the passage at `where`."""

    where: str
    start: int
    end: int


class Quote(Span):
    """A verified quote, in the run's own spelling. The place is that of its first piece."""

    text: str
    later_pieces: list[Span] = Field(default_factory=list)
    """Where the pieces after each ellipsis stand."""


class Quotable:
    """The passages that count as evidence. One serves all the votes on a run."""

    def __init__(self, passages: Sequence[Passage]) -> None:
        self._as_written = [_Words(p.text, p.where) for p in passages if p.where]
        self._as_rendered = [_Words(p.text, p.where, rendered=True) for p in passages if p.where]
        self._found: dict[str, Quote | None] = {}

    def find(self, quote: str) -> Quote | None:
        """Where the quote stands. Pieces that an ellipsis joins must each stand there, in their order."""
        if quote not in self._found:  # judges often choose the same words
            self._found[quote] = self._search(quote)
        return self._found[quote]

    def _search(self, quote: str) -> Quote | None:
        if not (whole := _Words(quote).key):
            return None
        if len(quote.strip(_WRAPPING)) < SHORTEST_QUOTE:
            # A letter or a digit stands in any run, so it shows something only where it is all that was said.
            return _in_order([whole], [passage for passage in self._as_written if passage.key == whole][-1:])
        written = _ELLIPSIS.split(quote)
        pieces = [key for piece in written if (key := _Words(piece).key)] if len(written) > 1 else []
        # The ellipsis may be the run's own.
        for keys in ([whole], pieces) if 1 < len(pieces) <= MOST_PIECES else ([whole],):
            for passages in (self._as_written, self._as_rendered):
                # Latest first: a figure that is both in a tool result and in the answer is shown in the answer.
                for among in (*([passage] for passage in reversed(passages)), passages):
                    if found := _exact_copy(quote.strip(), keys, among) or _in_order(keys, among):
                        return _with_its_punctuation(found, quote.strip(), among[0])
        return None


def _exact_copy(quote: str, keys: Sequence[str], passages: Sequence["_Words"]) -> Quote | None:
    """Most quotes are one, and then only the words around it need be read."""
    if len(keys) > 1 or len(passages) != 1 or passages[0].rendered or (at := passages[0].text.find(quote)) < 0:
        return None
    first, end = max(0, at - _SURROUNDINGS), at + len(quote)
    found = _in_order(keys, [_Words(passages[0].text[first : end + _SURROUNDINGS], passages[0].where)])
    if found is None or found.start + first < at or found.end + first > end:
        return None
    return Quote(where=found.where, start=at, end=end, text=quote)


def _in_order(keys: Sequence[str], passages: Sequence["_Words"]) -> Quote | None:
    spans: list[Span] = []
    texts = []
    for passage in passages:
        token = 0
        while len(spans) < len(keys) and (tokens := passage.find(keys[len(spans)], token)):
            start, end = passage.place_of(tokens)
            spans.append(Span(where=passage.where, start=start, end=end))
            texts.append(passage.text[start:end])
            token = tokens.stop
    if len(spans) < len(keys):
        return None
    return Quote(**dict(spans[0]), text=" … ".join(texts), later_pieces=spans[1:])


def _with_its_punctuation(found: Quote, quote: str, passage: "_Words") -> Quote:
    """An exact copy also covers the marks before its first word and after its last."""
    start = passage.text.find(quote, max(0, found.end - len(quote)), found.start + len(quote))
    if start < 0 or found.later_pieces or found.where != passage.where:
        return found
    return Quote(where=found.where, start=start, end=start + len(quote), text=quote)


class _Words:
    """A text as its words, numbers and signs. Nothing is read until it is needed."""

    def __init__(self, text: str, where: str = "", *, rendered: bool = False) -> None:
        self.text = text
        self.where = where
        self.rendered = rendered

    @cached_property
    def _unescaped(self) -> str:
        """As long as the text, so that a place in one is the same place in the other."""
        text = _ESCAPE.sub(lambda escape: _meaning(escape).ljust(len(escape[0]), _FILLER), self.text)
        return _MARKDOWN.sub(lambda mark: " " * len(mark[0]), text) if self.rendered else text

    @cached_property
    def _folded(self) -> str:
        return self._unescaped.translate(_FOLDING)

    @cached_property
    def _letters(self) -> bytes:
        return _latin_letters(self._folded)

    @cached_property
    def _tokens(self) -> list[re.Match[str]]:
        return [token for token in _TOKEN.finditer(self._folded) if token.lastgroup]

    @cached_property
    def _keys(self) -> list[str]:
        return [_key(token) for token in self._tokens]

    @cached_property
    def _offsets(self) -> list[int]:
        return [0, *accumulate(map(len, self._keys))]

    @cached_property
    def _folded_lengths(self) -> Sequence[int]:
        if self._unescaped.isascii() and len(self._folded) == len(self.text):
            return range(1, len(self.text) + 1)
        return list(accumulate(map(len, map(_FOLDING.__getitem__, map(ord, self._unescaped)))))

    @cached_property
    def key(self) -> str:
        """What a quote and its source must have in common."""
        return "".join(self._keys)

    def find(self, key: str, first_token: int) -> range | None:
        """The first run of whole tokens with this key, from `first_token` on."""
        if _latin_letters(key) not in self._letters:  # which spares reading a run's every file into tokens
            return None
        at = self._offsets[first_token] - 1
        for _ in range(_SEARCH_EFFORT * len(self.key) // len(key)):
            if (at := self.key.find(key, at + 1)) < 0:
                break
            start, stop = bisect_left(self._offsets, at), bisect_left(self._offsets, at + len(key))
            is_whole = (self._offsets[start], self._offsets[stop]) == (at, at + len(key))
            if is_whole and not (self._is_joined(start) or self._is_joined(stop) or self._negated(start, first_token)):
                return range(start, stop)
        return None

    def place_of(self, tokens: range) -> tuple[int, int]:
        start, end = self._tokens[tokens[0]].start(), self._tokens[tokens[-1]].end()
        start, end = bisect_right(self._folded_lengths, start), bisect_left(self._folded_lengths, end) + 1
        while self._unescaped.startswith(_FILLER, end):
            end += 1
        return start, end

    def _is_joined(self, token: int) -> bool:
        """Whether the token and the one before it make one word, as in `4k` or `Q3`."""
        at = self._tokens[token].start() if 0 < token < len(self._tokens) else 0
        return at > 0 and (pair := self._folded[at - 1 : at + 1]).isalnum() and pair.isascii()

    def _negated(self, token: int, first_left_out: int) -> bool:
        """Whether starting here, or an ellipsis up to here, would cut off a "not"."""
        end = self._tokens[token].start()
        start = max(0, end - _NEGATION_REACH)
        if not first_left_out:
            return bool(_NEGATION_JUST_BEFORE.search(self._folded, start, end))
        return bool(_NEGATION_LEFT_OUT.search(self._folded, max(start, self._tokens[first_left_out].start()), end))


def _latin_letters(folded: str) -> bytes:
    return folded.encode("ascii", "ignore").translate(None, _NOT_LETTERS)


def _meaning(escape: re.Match[str]) -> str:
    if escape["high"]:
        return bytes.fromhex(escape["high"] + escape["low"]).decode("utf-16-be")
    if escape["code"]:
        return chr(int(escape["code"], 16))
    if escape["entity"]:
        return html.unescape(escape[0])
    return "," if escape["comma"] else "\n" if escape[0] == r"\n" else " "


def _key(token: re.Match[str]) -> str:
    """Words run together, since spacing does not matter. Numbers and "not" are fenced: `1 2` is not `12`."""
    if token["number"]:
        return f"({'-' if token['minus'] else ''}{token['number'].replace(',', '')})"
    return "(not)" if token[0] == "not" else token[0].strip().replace("'", "")


class _Folding(dict[int, str]):
    """What is left of each character once case and typography are set aside."""

    def __missing__(self, code: int) -> str:
        self[code] = unicodedata.normalize("NFKC", chr(code).translate(_PLAIN)).casefold()
        return self[code]


_FOLDING = _Folding()
