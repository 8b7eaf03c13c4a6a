import re

from hypothesis import given, settings
from hypothesis import strategies as st

from app.domain.grading.quotes import Quote
from app.domain.skills.text import SkillText, diff
from app.domain.transcript import Message, Transcript
from app.domain.words import percent
from app.formats.renderers.html import environment
from app.formats.renderers.html.transcripts import steps

ANSWER = "Revenue was 1,200 in March."
SPANS = st.lists(st.integers(0, len(ANSWER)), min_size=2, max_size=2, unique=True).map(sorted)


@settings(max_examples=50)
@given(st.lists(SPANS, max_size=4))
def test_overlapping_quotes_mark_just_their_own_characters(spans):
    quotes = [Quote(where="messages/1/text", start=start, end=end, text=ANSWER[start:end]) for start, end in spans]
    chat = Transcript(messages=[Message(role="user", text=ANSWER), Message(role="assistant", text=ANSWER)])
    prompt, answer = steps(chat, quotes)
    assert not prompt.quoted
    assert [(letter, piece.quoted) for piece in answer.pieces for letter in piece.text] == [
        (letter, any(start <= index < end for start, end in spans)) for index, letter in enumerate(ANSWER)
    ]


def test_a_diff_tells_removed_comments_from_headers():
    old = SkillText(name="a", description="Old", body="-- total\nSELECT 1")
    new = SkillText(name="a", description="Old", body="++ <b>\nSELECT 1")
    html = environment().get_template("results/parts.html").module.diff(diff(old, new))
    assert re.findall(r'<\w+ class="(\w+)">(.+)</', html) == [
        ("file", "body"),
        ("hunk", "@@ -1,2 +1,2 @@"),
        ("removed", "--- total"),
        ("added", "+++ &lt;b&gt;"),
        ("same", " SELECT 1"),
    ]


def test_a_rate_is_never_rounded_up_to_the_threshold():
    assert [percent(rate, 0.8) for rate in (0.7996, 0.8, 2 / 3, 0, None)] == ["79.96%", "80%", "66.7%", "0%", "–"]
