from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st

from app.domain.grading.numbers import StatedNumbers


def states(text, value, tolerance=0):
    return bool(StatedNumbers(text).stating(Decimal(str(value)), Decimal(str(tolerance))))


# Each row: a text, the values that it states, and values that it does not.
FORMS = [
    ("1,234.5", [1234.5], [1, 234.5, 1.2345]),
    ("1 234,5", [1234.5], [1, 234.5]),
    ("1\u202f234\u202f567", [1234567], [234, 567]),
    ("1.234,50 €", [1234.5], [1.234]),
    ("CHF 1'234.50", [1234.5], [234.5]),
    ("₹12,34,567", [1234567], [12, 34567]),
    ("$1{,}234$", [1234], [234]),
    ("1,420", [1420], [42, 420, 1, 1.42]),
    ("1.234", [1.234], [1234]),
    ("1.234 Stück, 12,5 % mehr", [1234, 12.5], [1.234]),
    ("items 3,4 cost 1,234", [1234], [1.234]),
    ("$4,210, from CAST(sum(net) AS DECIMAL(10,2))", [4210], [4.21]),
    ("4,210 for the months IN (10,11) and ids [12,34]", [4210], [4.21]),
    ("On March 15,2024 it was 4,210", [4210], [4.21]),
    ("North,12,40\nTotal: 4,210", [4210], [4.21]),
    ("1.234 Stück (12,5 %)", [1234, 12.5], [1.234]),
    ("0,125 and .5", [0.125, 0.5], [125, 5]),
    ("It is 42.", [42], [4, 2]),
    ("Wait...42", [42], [0.42]),
    ("42.5", [42.5], [42, 5]),
    ("$1.2M", [1_200_000, 1.2, 1_234_567], [1_260_000, 1200]),
    ("$1,840 million", [1840, 1.84e9], [1.84]),
    ("5 m", [5, 5_000_000], []),
    ("3.4bn, 12k and 7 thousand", [3.4e9, 12000, 7000], [3400]),
    ("**1.5** Million, 1,25 Millionen", [1.5e6, 1.25e6], []),
    ("5 more, 6 B-grade, 7 months", [5, 6, 7], [5e6, 6e9, 7e6]),
    ("1.5e6", [1.5e6], [1.5, 6]),
    ("1.2 × 10^6", [1.2e6], [1.2, 10, 6]),
    ("a $1.2-million deal", [1.2e6], []),
    ("$1\\,234$ and \\boxed{5,\\!678}", [1234, 5678], [1, 234, 5, 678]),
    ("12%", [12, 0.12], [1200, 0.1234, 12.4]),
    ("12.3 percent", [0.12345, 12.3], []),
    ("0.12", [0.12], [12]),
    ("−3", [-3], [3]),
    ("-$300, $-400, –500, USD -600, minus 7", [-300, -400, -500, -600, -7], [300, 400, 500, 600, 7]),
    ("| Q3 |-12.5%|", [-0.125], [12.5]),
    ("- 300 orders", [300], [-300]),
    ("(300)", [-300], [300]),
    ("Net income was ($1,200).", [-1200], [1200]),
    ("| Net | $(300) |", [-300], [300]),
    ("Berlin (300)", [300, -300], []),
    ("(300 orders)", [300], [-300]),
    ("Sales fell by 12% to 300", [-12, 12, 300], [-300]),
    ("10-20, 30%–40%, $50-$60, 70€-80€", [10, 20, 30, 40, 50, 60, 70, 80], [-20, -40, -60, -80]),
    ("**42**, _43_, `44`, \\$45, -**46**", [42, 43, 44, 45, -46], [46]),
    ("3*4", [3, 4], [34]),
    ("| 12 | 345 |", [12, 345], [12345]),
    ("Q3 150", [150], [3, 3150]),
    ("REF000123, INV-2024-77, user_9, v1.2.3, 4f2a, 5th, 007", [], [123, 2024, 77, 9, 1.2, 3, 4, 5, 7]),
    ("USD300, 42kg, 3x, a 30-day window", [300, 42, 3, 30], []),
    ("2024-03-15T10:30:00, 3/16/2024, 17.03.2024, 11:45", [], [3, 15, -15, 10, 30, 16, 17.03, 11, 45]),
    ("On March 15, 2024 and 16 April", [2024], [15, 16]),
    ("In March 15 orders came", [15], []),
    ("March 1 through 31 had 28, from 5 on May 1 to 12 on May 2", [28, 5, 12], [1, 31]),
    ("March 1–31, 2024 and 2-30 April", [2024], [1, 31, -31, 2, 30]),
    ("in 2023 150 orders", [2023, 150], []),
    ("1, 2, 3", [1, 2, 3], [123, 1.2]),
    ("10,20,30", [10, 20, 30], [102030]),
    ("1. Ann: 50\n2. Bo: 40", [50, 40], [1, 2]),
    ("42. That is all.", [42], []),
    ("three customers, two 500 g packs, two million", [3, 2, 500, 2e6], [2500]),
    ("one of twenty-two, or three hundred", [22], [1, 2, 3, 20]),
    ("One region passed, of eighteen", [1, 18], []),
    ("No one knows which one", [], [1]),
    ("There were no such orders.", [0], []),
    ("No orders were late.", [0], []),
    ("I have no access, so there is no way to tell.", [], [0]),
    ("Step 3: round to two decimal places", [], [2, 3]),
    ("3/4", [0.75], [3, 4]),
    ("2/3", [0.667, 2 / 3], [0.7, 0.66]),
    ("3 1/2 days, 2¼ hours", [3.5, 2.25], [3, 0.5, 2]),
    ("2023/2024", [2023, 2024], []),
    ("$-\\frac{3}{4}$ and $1\\dfrac{1}{2}$", [-0.75, 1.5], [3, 4, 1]),
    ("\\[ \\text{Revenue} = \\$4.25 \\text{ million} \\]", [4.25e6], []),
    ("$4.25 \\times 10^{6}$ or 3 × 10⁻²", [4.25e6, 0.03], [4.25, 10, 6, 3]),
    ("\\(12\\%\\) and \\(300\\)", [0.12, 300], [-300]),
    ("三月的收入是125万元，共3.5亿", [1_250_000, 3.5e8], [125, 3.5]),
    ("在庫は１，２５０個です。", [1250], [1, 250]),
    ("The count is (63).", [63, -63], []),
    ("$0.67 and 7.1%", [2 / 3, 1 / 14], [0.68]),
    ("0.7", [], [2 / 3]),
    ("共有42个订单", [42], []),
    ("https://example.com/42", [], [42]),
    ("1,230,000", [1_234_567], [1_236_000]),
    ("1,200,000", [1_200_400], [1_234_567]),
    ("1,234.6", [1234.56], [1234.66]),
    ("1,230.00", [1230], [1234]),
    ("1,000", [999.6], [996]),
    ("12", [], [12.4]),
    ("2020", [2020], [2024]),
    ("0", [0], [0.001]),
    ("0.30000000000000004", [0.3], []),
    ("9007199254740993", [9007199254740993], [9007199254740992]),
]


@pytest.mark.parametrize(("text", "stated", "not_stated"), FORMS)
def test_numbers_are_read_as_people_write_them(text, stated, not_stated):
    assert [value for value in stated + not_stated if states(text, value)] == stated


def test_a_scale_that_the_question_asks_for_is_understood():
    assert StatedNumbers("$1.84 billion", "What was it, in USD millions?").stating(Decimal(1840))
    assert not StatedNumbers("$1.84 billion", "What was it?").stating(Decimal(1840))


def test_tolerance_is_absolute_and_includes_its_edge():
    assert states("about 1.1", 1, tolerance=0.1)
    assert not states("about 1.11", 1, tolerance=0.1)


@given(
    st.integers(-(10**13), 10**13),
    st.sampled_from([",.", ".,", " ,", "\u202f,", "'."]),
    st.sampled_from(["{}", "Total: **{}**.", "| EMEA | {} |", "It came to {} €, in all"]),
)
def test_an_amount_is_found_in_every_notation_and_the_next_cent_is_not(cents, marks, sentence):
    amount = Decimal(cents).scaleb(-2)
    text = sentence.format(f"{amount:,.2f}".translate(str.maketrans(",.", marks)))
    assert states(text, amount)
    assert not states(text, amount + Decimal("0.01"))


@given(st.integers(1000, 10**12), st.integers(3, 8))
def test_rounding_to_three_or_more_digits_passes_and_two_percent_off_does_not(value, digits):
    rounded = round(value, digits - len(str(value)))
    assert states(f"{rounded:,}", value)
    assert not states(f"{round(rounded * 1.02):,}", value)


@given(st.text("0123456789.,' -−()$%eEkM*_\n\u202f\ud800٣²", max_size=40))
def test_any_text_can_be_read_and_leaves_the_next_paragraph_alone(text):
    assert states(f"{text}\n\nThe total is 987654321", 987654321)


@pytest.mark.parametrize("unit", ["9", "1.", "123 ", "a", "a1-", "*", "_", "(", " ", "-"])
def test_a_huge_run_of_one_form_is_read_to_its_end(unit):
    assert states(unit * 100_000 + "\nThe total is 42", 42)
