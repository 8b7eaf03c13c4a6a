"""A value counts where the answer gives it as its result. These answers are model-written."""

import asyncio

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from app.domain.grading.checks import AnswerNumber, CheckResult, ReferenceQuery, RunContext
from app.domain.grading.ordering import ordering_of
from app.domain.grading.prose import without_tagged_reasoning
from app.domain.grading.quotes import Quote
from app.domain.grading.votes import Ruling, Vote
from app.domain.transcript import Message, Query, Reference, Table, ToolCall, Transcript

ASKS = "asks the judges"
REQUEST = "What was net revenue in March 2024, over our 3 stores?"
QUERY = ReferenceQuery(sql="q")


def grade(check, answer, request=REQUEST, reference=None, saw=None, **context):
    calls = []
    if saw:
        query = Query(sql="q", source="s", table=Table(columns=["c"] * len(saw[0]), rows=saw))
        calls = [ToolCall(id="c", name="run_query", arguments="{}", status="ran", result="", query=query)]
    messages = [Message(role="user", text=request), Message(role="assistant", calls=tuple(calls))]
    transcript = Transcript(messages=[*messages, Message(role="assistant", text=answer)])
    return asyncio.run(check.grade(RunContext(transcript, "skill", {QUERY.query: reference}, **context)))


def outcome(*arguments, **options):
    result = grade(*arguments, **options)
    return result.passed if isinstance(result, CheckResult) else ASKS


def rows(*values, ranks=()):
    return Reference(columns=["c"] * len(values[0]), rows=list(values), ranks=list(ranks))


@pytest.mark.parametrize(
    ("answer", "expected"),
    [
        ("Net revenue in March 2024 was $4,210 over the 3 stores.", True),
        ("Net revenue was $4,210, from 37 orders. That is up 12%.", True),
        ("Net revenue was **$4,210**, after $790 of refunds on $5,000.", True),
        ("Gross was $5,000 and net $4,210. So the figure you want is $4,210.", True),
        ("Gross was $5,000 and net $4,210. So the figure you want is $5,000.", False),
        ("Net: $4,210\nGross: $5,000\n\nRevenue was **$5,000**.", False),
        ("Gross was $5,000 and net $4,210, so revenue was $5,000.", False),
        ("Each of the 4,210 hens eats 2 cups, so the answer is 8,420.", False),
        ("The answer is $4,210 (gross was $5,000).", True),
        ("The answer is $4,210, not $5,000.", True),
        ("The answer is $5,000, not $4,210.", False),
        ("The answer is $4,210.\n\nGross was $5,000, and refunds $790.", True),
        ("Net = 5,000 - 790 = 4,210\nSo it was $4,210.\nCheck: 4,210 + 790 = 5,000", True),
        ("Net = 5,000 - 790 = $4,210.\nThat covers 37 orders.", True),
        ("Net was $5,000. Last year it was $4,210.", ASKS),
        ("Gross was $5,000 and net was $4,210.", ASKS),
        ("| Gross | 4,210 |\n| Net | 5,000 |", ASKS),
        ("It is not $4,210.", ASKS),
        ("More than 4,210", ASKS),
        ("The answer is at least **$4,210**.", ASKS),
        ("It was 4,210 or more.", ASKS),
        ("There were 4,210+ orders.", ASKS),
        ("> 4,210", True),
        ("It was more than $4,000, so the answer is $4,210.", True),
        ("The answer is either 4,210 or 5,000.", ASKS),
        ("The answer is $4,210. Wait, I forgot the fees: it is $4,100.", ASKS),
        ("The answer is $5,000. Sorry, after refunds it is $4,210.", ASKS),
        ("Net = 5,000 - 790 = 4,210.\nThat is 4,210 ÷ 31 = 136 a day.", ASKS),
        ("Net = 5,000 - 790 = 4,210.\nRefund rate = 790 ÷ 5,000 = 15.8%", ASKS),
        ("Net was $4,210, and February's $3,900. So it rose by $310.", ASKS),
        ("So gross was $5,000. After refunds, $4,210 is left.", ASKS),
        ("Net revenue was $4,210.\n- Gross: $5,000\n- Refunds: $790\nSo the $790 of refunds is the gap.", ASKS),
        ("Net = 5,000 - 790 = 4,210.\nFebruary = 4,500 - 600 = 3,900.\nChange = 4,210 - 3,900 = 310.", ASKS),
        ("Net revenue was $4,210. The answer is based on 37 orders.", True),
        ("It was 4,210.\n```sql\nSELECT sum(net) WHERE kind = 2 AND status = 1\n```", True),
        ("Short answer: it rose by $310. Net revenue was $4,210.", ASKS),
    ],
)
def test_code_decides_where_an_answer_is_plain_and_asks_where_it_is_not(answer, expected):
    assert outcome(AnswerNumber(value=4210), answer) == expected


@pytest.mark.parametrize(
    ("value", "answer", "expected"),
    [
        (0, "There were no refunds.", True),
        (0, "I can’t tell, as none of my queries worked.", ASKS),
        (0, "The query failed and returned no results.", ASKS),
        (2, "I cannot answer yet. I have two questions.", ASKS),
        (42, "I couldn't find the table at first. The answer is 42.", True),
    ],
)
def test_a_figure_in_an_answer_that_gives_up_is_no_plain_pass(value, answer, expected):
    assert outcome(AnswerNumber(value=value), answer) == expected


@pytest.mark.parametrize(
    ("closing", "expected"), [("The figure to report is $5,000.", False), ("Still, the books show $5,000.", ASKS)]
)
def test_an_answer_can_close_on_a_figure_from_the_question(closing, expected):
    request = "Gross was $5,000 and refunds $790. What do we report?"
    answer = f"Refunds were $790, so net is $5,000 - $790 = $4,210. {closing}"
    assert outcome(AnswerNumber(value=4210), answer, request) == expected
    assert outcome(AnswerNumber(value=5000), answer, request) is not False


CLOSINGS = [
    "The answer is {}.",
    "**Final answer:** ${}",
    "### Final Answer\n\n\\[\n\\boxed{{{}}}\n\\]",
    "#### {}",
    "A: {}",
    "**{}**",
    "So she makes ${} in total.\n\nLet me know if you want it for 7 days!",
    "That comes to {} (rounded to 2 decimal places).",
    "因此答案是{}。",
    "",
]


@given(st.sampled_from(CLOSINGS), st.integers(20, 900), st.integers(3, 9))
def test_only_the_result_of_a_working_passes_however_it_closes(closing, eggs, price):
    left, earned = eggs - 1, (eggs - 1) * price
    answer = f"She has {eggs} - 1 = {left} eggs.\nShe sells {left} * {price} = ${earned}.\n{closing.format(earned)}"
    request = f"She has {eggs} eggs, eats 1 and sells the rest at ${price}. What does she make?"
    outcomes = [outcome(AnswerNumber(value=value), answer, request) for value in (eggs, left, price, earned)]
    assert outcomes == [False, False, False, True]


def test_closing_on_one_value_does_not_fail_another_that_was_asked_for():
    check, answer = AnswerNumber(value=42), "Orders: 20 + 22 = 42. So revenue is 42 × 100 = 4,200."
    assert outcome(check, answer) is False
    assert outcome(check, answer, wants_several_values=True) == ASKS
    assert outcome(check, answer, "How many orders were there, and what was revenue?") == ASKS


@pytest.mark.parametrize(
    ("votes", "passed"),
    [
        (["pass", "pass", "pass"], True),
        (["quoted", "quoted", "pass"], False),
        (["quoted", "fail", "fail"], True),
        (["quoted", "quotes a tool", "pass"], True),
        (["unquoted", "unquoted", "missing"], True),
        (["quoted", "missing", "pass"], None),
        (["missing", "missing", "pass"], None),
    ],
)
def test_judges_take_a_pass_away_only_by_two_votes_that_quote_the_answer(votes, passed):
    places = {"quoted": "messages/2/text", "quotes a tool": "messages/1/calls/0/result"}
    quotes = {name: Quote(where=where, start=0, end=3, text="Net") for name, where in places.items()}
    cast = [Vote(model="m", vote="fail" if v in quotes else v, reason="r", quote=quotes.get(v)) for v in votes]
    question = grade(AnswerNumber(value=4210), "Net was $5,000. Last year it was $4,210.")
    assert question.decide(Ruling.model_construct(votes=cast)).passed is passed


REGIONS = (["North", 1200.5], ["North East", 800.25], ["South", 430])


@pytest.mark.parametrize(
    ("answer", "in_any_order", "in_order"),
    [
        ("| Region | Net |\n|--|--|\n| North | 1,200.50 |\n| North East | 800.25 |\n| South | 430 |", True, True),
        ("1. South: $430\n2. North East: $800.25\n3. North: $1,200.50", True, False),
        ("South trails at 430.\n- North: 1,200.50\n- North East: 800.25\n- South: 430", True, True),
        ("North made 1,200.50, North East 800.25 and South 430.", True, True),
        ("South was lowest at 430, North East made 800.25, and North 1,200.50.", True, ASKS),
        ("North: 430\nNorth East: 1,200.50\nSouth: 800.25", False, False),
        ("North: 800.25; North East: 1,200.50; South: 430", False, False),
        ("North, North East and South made 1,200.50, 800.25 and 430.", ASKS, ASKS),
        ("| North | North East | South |\n| 1,200.50 | 800.25 | 430 |", ASKS, ASKS),
        ("North: 1,200.50\nNorth East: 800.25", False, False),
    ],
)
def test_each_value_must_stand_on_its_own_row(answer, in_any_order, in_order):
    assert outcome(QUERY, answer, reference=rows(*REGIONS)) == in_any_order
    assert outcome(QUERY, answer, reference=rows(*REGIONS, ranks=[0, 1, 2])) == in_order


@settings(max_examples=40)
@given(st.permutations(range(4)), st.sampled_from(["| {} | {} | {} |", "- **{}**, {}: ${}", "{} in {} made {}."]))
def test_rows_that_two_columns_name_pass_only_with_their_own_values(order, line):
    labels = [(region, month) for region in ("North", "South") for month in ("March", "April")]
    reference = rows(*([*label, 110 * (at + 1)] for at, label in enumerate(labels)))
    answer = "\n".join(line.format(*label, 110 * (at + 1)) for at, label in zip(order, labels, strict=True))
    assert outcome(QUERY, answer, reference=reference) is (order == sorted(order))


@pytest.mark.parametrize(
    ("value", "answer", "saw", "expected"),
    [
        ("North", "The top region was North.", None, True),
        ("North", "North had the most, ahead of South and East.", None, True),
        ("North", "**North** led. South came second.", None, True),
        ("North", "East had the most revenue, ahead of South and North.", None, False),
        ("North", "East had the most revenue. North was close.", None, ASKS),
        ("credit_card", "Most paid by credit card.", None, True),
        ("credit_card", "Most paid cash, and some by credit card.", None, ASKS),
        ("credit_card", "Most paid cash and few a credit card", [["cash"], ["credit_card"]], ASKS),
        ("credit_card", "I looked, and most paid by credit card.", [["cash"], ["credit_card"]], True),
        ("2024-09-03", "Sept 3, 2024", None, True),
        ("2024-09-03", "It was 2024-09-01, two days before 2024-09-03.", None, ASKS),
        (0, "There were no such orders.", None, True),
        (1, "One region passed the mark.", None, True),
        (1 / 14, "7.1% of orders.", None, True),
    ],
)
def test_a_single_value_passes_where_it_has_no_rival(value, answer, saw, expected):
    assert outcome(QUERY, answer, reference=rows([value]), saw=saw) == expected


def test_a_reference_query_takes_a_tolerance():
    assert outcome(QUERY, "About 1,200", reference=rows([1234])) is False
    assert outcome(ReferenceQuery(sql="q", tolerance=50), "About 1,200", reference=rows([1234])) is True


@pytest.mark.parametrize(("order", "passed"), [("ABC", True), ("ACB", True), ("BAC", False), ("CBA", False)])
def test_a_ranking_is_fixed_but_for_its_ties(order, passed):
    names = {"A": "North", "B": "South", "C": "East"}
    reference, given = rows(*([name] for name in names.values()), ranks=[0, 1, 1]), [names[key] for key in order]
    assert outcome(QUERY, f"Best first: {', '.join(given)}.", reference=reference) is passed
    by_rows = ReferenceQuery(sql="q", match="rows")
    assert outcome(by_rows, "Done.", reference=reference, saw=[[name] for name in given]) is passed


@pytest.mark.parametrize(
    ("sql", "columns", "widened"),
    [
        ("SELECT a, sum(b) AS n FROM t GROUP BY a ORDER BY N DESC, 1", [1, 0], False),
        ("SELECT a, sum(b) AS n FROM t GROUP BY a ORDER BY sum(b)", [1], False),
        ("SELECT a, n FROM t UNION SELECT a, n FROM u ORDER BY n", [1], False),
        ("SELECT a, n FROM t ORDER BY ALL", [0, 1], False),
        ("SELECT a, n FROM t ORDER BY b, a", [2, 0], True),
        ("SELECT a, rank() OVER (ORDER BY b) AS n FROM (SELECT * FROM t ORDER BY a)", None, None),
    ],
)
def test_only_the_outermost_order_by_fixes_the_order(sql, columns, widened):
    ordering = ordering_of(sql, "duckdb", ["a", "n"])
    assert (ordering and ordering.columns, ordering and bool(ordering.wider_query)) == (columns, widened)


@pytest.mark.parametrize(
    ("text", "answer"),
    [
        ("<think>hm</think><think>maybe 12</think>It is 15.", "It is 15."),
        ("Let me see.\n<thinking>maybe\n```\n12</thinking>\nIt is 15.", "Let me see.\n\nIt is 15."),
        ("It is 15.\n<reasoning>or 12", "It is 15."),
        ("Wrap it in `<think>` and `</think>`. ", None),
        ("```\n<think>12</think>\n```", None),
        ("A <think> tag opens it.", None),
        ("Maybe 12.\n</think>\n\nIt is 15.", "It is 15."),
        ("A </think> tag closes it.", None),
        ("```\n</think>\n```", None),
    ],
)
def test_reasoning_in_tags_is_no_part_of_the_answer_unless_it_is_shown_as_code(text, answer):
    assert without_tagged_reasoning(text) == (answer or text)
