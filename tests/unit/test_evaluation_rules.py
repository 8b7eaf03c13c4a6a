from hypothesis import given, settings
from hypothesis import strategies as st

from app.domain.evaluation.evidence import Exhibit, draw, fit_skill, state_sample
from app.domain.evaluation.plan import EvaluationInputs
from app.domain.evaluation.result import Origin
from app.domain.evaluation.scores import RulingScore
from app.domain.evaluation.spec import Criterion, Spec
from app.domain.evaluation.summary import summarise
from app.domain.skills.text import SkillText
from app.domain.transcript import Transcript

SKILL = SkillText(name="a", description="b", body="c")
SESSION = Exhibit(origin=Origin(kind="session", label="s"), transcript=Transcript(messages=[]))
CASES = st.tuples(st.sampled_from(["content", "output-property"]), st.integers(1, 3), st.tuples(*[st.booleans()] * 2))


@settings(max_examples=60)
@given(st.lists(CASES, min_size=1, max_size=5), st.integers(0, 2))
def test_the_verdict_and_score_follow_from_every_ruling(cases, sessions):
    criteria, rulings, weights = [], [], {True: [], False: [], None: []}
    for index, (kind, weight, votes) in enumerate(cases):
        criteria.append(Criterion(rule_id=f"r{index}", kind=kind, description="d", weight=weight))
        judged = dict(zip([None] if kind == "content" else range(sessions), votes, strict=False))
        weights[all(judged.values()) if judged else None].append(weight)
        rulings += [
            RulingScore(criterion=index, exhibit=on, passed=vote, reasoning="", quote=None, models=[], judge_tokens=0)
            for on, vote in judged.items()
        ]
    exhibits = [SESSION] * sessions
    sample = state_sample(exhibits, sessions=sessions, runs=0, too_long=0, other_sessions=0, seed=0)
    spec = Spec(criteria=criteria)
    inputs = EvaluationInputs(skill=SKILL, unseen_files=[], revision=1, spec=spec, exhibits=exhibits, sample=sample)
    result = summarise(inputs, rulings, [], complete=True)

    fails, lacks = (max(weights[outcome], default=0) > 1 for outcome in (False, None))
    assert (result.verdict == "needs_revision") == fails
    assert (result.verdict == "pass") == (bool(rulings) and not fails and not lacks)
    assert result.score == (sum(weights[True]) / sum(weight for _, weight, _ in cases) if rulings else None)
    assert len(result.explanations) == len(result.reasons)


@settings(max_examples=60)
@given(st.lists(st.text(max_size=3), unique=True), st.integers(0, 9), st.integers(1, 8))
def test_a_draw_ignores_order_and_a_large_pool_cannot_crowd_out_a_small_one(keys, seed, count):
    many = [str(number) for number in range(50)]
    drawn = draw([keys, many], seed, count)
    assert drawn == draw([keys[::-1], many[::-1]], seed, count)
    assert len(set(drawn)) == count
    assert sum(pool == 0 for pool, _ in drawn) == min(len(keys), (count + 1) // 2)


def test_files_that_judges_have_no_room_for_are_named_and_never_shown_in_part():
    shown, unseen = fit_skill(SKILL.model_copy(update={"files": {"a.md": "x" * 99, "b.md": "short"}}), 50)
    assert (shown.files, unseen) == ({"b.md": "short"}, ["a.md"])
