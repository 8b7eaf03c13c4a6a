import pytest
from hypothesis import given
from hypothesis import strategies as st

from app.domain.grading.passages import Passage, fit
from app.domain.grading.quotes import Quotable


def find(quote, text):
    found = Quotable([Passage("user", quote), Passage("assistant", text, "here")]).find(quote)
    return found and found.text


@pytest.mark.parametrize(
    ("quote", "text", "stands_as"),
    [
        ("revenue was 4,210", "Net **Revenue**\n was 4,210.", "Revenue**\n was 4,210"),
        ('it\'s "final" - now', "It’s “final” — now", "It’s “final” — now"),
        ('"Revenue rose."', "Revenue rose, then fell", "Revenue rose"),
        ("SELECT 1\nFROM t", 'run_query({"sql": "SELECT 1\\nFROM t"})', "SELECT 1\\nFROM t"),
        ("FROM t", 'run_query({"sql": "SELECT 1\\nFROM t"})', "FROM t"),
        ("STRASSE 5", "in Straße 5", "Straße 5"),
        ("收入增长了", "本月收入增长了很多", "收入增长了"),
        ("42", "42", "42"),
        ("42", "Of 1,420 or 42 things", None),
        ("venue was", "Revenue was", None),
        ("was 4,21", "Revenue was 4,210", None),
        ("Revenue was 42.", "Revenue was 42,500 in all", None),
        ("It rose by 4.", "It rose by 4.7 points", None),
        ("500 orders", "12,500 orders", None),
        ("North,12", "North,12,40", "North,12"),
        ("revenue fell", "Revenue rose", None),
        ("Revenue … rose", "Revenue never rose", None),
        ("***", "***", None),
        ("It is (about) 5.", "So. It is (about) 5. Yes", "It is (about) 5."),
        ("Bonded store 1,250", "|---|---|\n| Bonded store | 1,250 |", "Bonded store | 1,250"),
        ("see the guide first", "See [the guide](http://x.test/a) first", "See [the guide](http://x.test/a) first"),
        ("x.test/a", "See [the guide](http://x.test/a) first", "x.test/a"),
        ("we keep 5 copies", "> We keep\n> 5 copies", "We keep\n> 5 copies"),
        ("drain, then stop", "1. Drain\n2. Then stop", "Drain\n2. Then stop"),
        ("1. Drain 3. Then stop", "1. Drain\n2. Then stop", None),
        ("to: Zoë", 'send({"to": "Zo\\u00eb"})', 'to": "Zo\\u00eb'),
        ("R&D costs", "R&amp;D costs", "R&amp;D costs"),
        ("$4,210 net", "\\$4{,}210 \\text{ net}", "4{,}210 \\text{ net"),
        ("Revenue ... 4,210", "Revenue for March was 4,210", "Revenue … 4,210"),
        ("4,210 ... Revenue", "Revenue for March was 4,210", None),
        ("Revenue [...] 4,211", "Revenue for March was 4,210", None),
        ("It is ... approved", "It is not yet approved", None),
        ("approved by Ann", "It was not approved by Ann", None),
        ("You can", "You can't go", None),
        ("is notable", "It is not able", None),
        ("It was 3 degrees", "It was −3 degrees", None),
        ("300 in March", "It was -$300 in March", None),
        ("It was -3", "It was 3", None),
        ("5 + 3 = 2", "5 - 3 = 2", None),
        ("load < 5", "load > 5", None),
        ("pages 10-20", "pages 10 – 20", "pages 10 – 20"),
        ("rose 125", "It rose 12.5", None),
        ("rose 5", "It rose .5", None),
        ("cost was 4", "The cost was 4k", None),
    ],
)
def test_a_quote_may_differ_in_form_but_not_in_words(quote, text, stands_as):
    assert find(quote, text) == stands_as


@given(st.lists(st.text("abcdéßЖ", min_size=4, max_size=8), min_size=1, max_size=12), st.data())
def test_any_run_of_whole_words_is_found_in_any_case_and_spacing(words, data):
    start = data.draw(st.integers(0, len(words) - 1))
    wanted = words[start : data.draw(st.integers(start + 1, len(words)))]
    found = find("  ".join(wanted).upper(), " ".join(f"*{word}*" for word in words))
    assert found.replace("*", "").casefold().replace(" ", "") == "".join(wanted).casefold()


def test_the_pieces_of_a_quote_are_each_placed_even_in_different_passages():
    passages = [Passage("tool_result", "net: 4210", "result"), Passage("assistant", "So it rose.", "answer")]
    found = Quotable(passages).find("net: 4210 … it rose")
    places = [(span.where, span.start, span.end) for span in (found, *found.later_pieces)]
    assert places == [("result", 0, 9), ("answer", 3, 10)]


@given(st.lists(st.sampled_from(["cost", "was", "not", "-7", "3.5", "12", "and"]), min_size=3, max_size=8), st.data())
def test_changing_a_sign_a_decimal_point_or_a_not_defeats_a_quote(words, data):
    at = data.draw(st.integers(0, len(words) - 1))
    changed = {"not": "", "-7": "7", "3.5": "35", "12": "-12"}.get(words[at], f"not {words[at]}")
    text = f"First {' '.join(words)} last"
    assert find(text, text) == text
    assert find(f"First {' '.join([*words[:at], changed, *words[at + 1 :]])} last", text) is None


@pytest.mark.parametrize("unit", ["a ", "1.", " ", "](", "\n", "not "])
def test_a_quote_is_found_after_a_huge_run_of_one_form(unit):
    assert find(f"{unit * 5000}b", f"{unit * 20_000}c") is None
    assert find("it is done", f"{unit * 20_000}. It is done") == "It is done"


@given(st.lists(st.tuples(st.sampled_from(["assistant", "tool_result"]), st.integers(0, 50))), st.integers(0, 300))
def test_fitting_cuts_tool_results_only_and_no_more_than_it_must(shapes, room):
    passages = [Passage(label, "x" * length) for label, length in shapes]
    fitted = fit(passages, room)
    size, fixed = sum(len(p.text) for p in fitted), sum(n for label, n in shapes if label == "assistant")
    assert [len(p.text) + p.cut for p in fitted] == [length for _, length in shapes]
    assert not any(p.cut for p in fitted if p.label == "assistant")
    assert min(room - len(shapes), sum(n for _, n in shapes)) <= size <= max(room, fixed)


def test_an_exact_copy_is_not_taken_for_true_because_its_not_is_far_from_another_copy():
    for gap in range(100):
        assert find("approved by Ann", f"It was not approved by Ann.{' ' * gap}It was not approved by Ann.") is None
