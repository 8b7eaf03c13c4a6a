from collections import Counter

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from app.domain.trigger.inputs import ProbeCase
from app.domain.trigger.split import split
from app.domain.trigger.vocabulary import echoes, key_words, similar_texts


def cases(should_load, should_not_load, template="{}"):
    return [
        ProbeCase(text=template.format(n), should_load=n < should_load) for n in range(should_load + should_not_load)
    ]


@settings(max_examples=60)
@given(st.integers(2, 40), st.integers(2, 40), st.integers(0, 99), st.booleans())
def test_about_three_fifths_of_each_label_train_and_every_part_has_both(yes, no, seed, third_part):
    asked = cases(yes, no)
    dealt = split(asked, seed, third_part=third_part)
    sizes = Counter(zip(dealt.parts, (case.should_load for case in asked), strict=True))
    assert len(sizes) == (6 if third_part and min(yes, no) >= 3 else 4)
    assert abs(sizes["training", True] - 0.6 * yes) < 1
    assert abs(sizes["training", False] - 0.6 * no) < 1
    assert dealt == split(asked, seed, third_part=third_part)


def test_near_duplicates_stay_on_one_side_whatever_the_seed():
    alike = ["Can you close the books for March?", "close the books for march, please", "Closing March's books today"]
    asked = [*cases(5, 5), *(ProbeCase(text=text, should_load=True) for text in alike)]
    splits = [split(asked, seed, third_part=False).parts for seed in range(20)]
    assert all(len(set(parts[-3:])) == 1 for parts in splits)
    assert len(set(map(tuple, splits))) > 1


def test_questions_that_are_all_alike_are_split_with_a_warning():
    dealt = split(cases(3, 3, "close the group ledger books for period {}"), 0, third_part=False)
    assert (Counter(dealt.parts), "too alike" in dealt.warnings[0]) == ({"training": 4, "held_out": 2}, True)


@settings(max_examples=60)
@given(st.lists(st.frozensets(st.integers(10, 18), min_size=1), min_size=2, max_size=20))
def test_looking_up_rare_words_misses_no_similar_pair(sets):
    groups = similar_texts([" ".join(map(str, words)) for words in sets])
    group_of = {position: index for index, group in enumerate(groups) for position in group}
    for a, first in enumerate(sets):
        for b, second in enumerate(sets):
            assert group_of[a] == group_of[b] or len(first & second) / len(first | second) < 0.65


@pytest.mark.parametrize(
    ("description", "asked", "expected"),
    [
        ("Close the books and report revenue.", "Are we closing the book for March 2025?", True),
        ("Close the books and report revenue.", "How much did we sell, and is it in the pack?", False),
        ("Close the books and report revenue.", "?!", False),
        ("月次決算を締める", "三月の月次決算", True),
        ("月次決算を締める", "三月の売上は", False),
    ],
)
def test_a_request_echoes_a_description_by_the_words_that_carry_meaning(description, asked, expected):
    assert echoes(asked, key_words(description)) == expected
