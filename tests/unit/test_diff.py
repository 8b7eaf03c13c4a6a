import difflib
import re

from hypothesis import given
from hypothesis import strategies as st

from app.domain.diff import unified_diff

texts = st.lists(st.sampled_from(["", "a", "b", *map(str, range(20))]), max_size=40)


def patched(old, diff):
    new, at = [], 0
    for line in diff[2:]:
        if head := re.fullmatch(r"@@ -(\d+)(,0)?\S* \+(\d+)(,0)?\S* @@", line):
            start = int(head[1]) - (not head[2])
            new, at = new + old[at:start], start
            assert len(new) == int(head[3]) - (not head[4])
            continue
        if line[0] != "+":
            assert old[at] == line[1:]
            at += 1
        if line[0] != "-":
            new.append(line[1:])
    return new + old[at:]


@given(texts, texts, texts, texts)
def test_a_diff_turns_the_old_text_into_the_new(shared, first, second, third):
    old, new = first + shared + second, second + shared + third
    assert patched(old, list(unified_diff(old, new, "body"))) == new


def test_an_ordinary_edit_reads_as_other_tools_show_it():
    old = [line for number in range(30) for line in (f"Rule {number}.", "")]
    new = ["Title", *old[:20], "Rule ten.", *old[21:40], *old[42:], "End."]
    expected = difflib.unified_diff(old, new, "a/body", "b/body", lineterm="")
    assert list(unified_diff(old, new, "body")) == list(expected)
    assert list(unified_diff(old, old, "body")) == []
