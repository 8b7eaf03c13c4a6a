"""Simulated suites with known true rates, through the suite's own rules. Run it for the figures in the docs."""

import random
from statistics import fmean

from app.domain.benchmark.plan import RUN, BenchmarkInputs, RunOrder, choose_design
from app.domain.benchmark.scores import RunScore
from app.domain.gates import Gate, GateName
from app.domain.grading.tasks import Task
from app.domain.skills.text import SkillText
from app.domain.suite.plan import Member, SuiteInputs
from app.domain.testing.agents import AgentSetup
from app.domain.testing.lifecycle import Done, MoreWork
from app.services.kinds import KINDS

GATE = Gate(GateName.NO_REGRESSION)
AGENT = AgentSetup(model="m", instructions="", description_length=500, other_skills=[], tools=[], max_steps=5)


def suite_of(skills, tasks=10, checks=4):
    text = SkillText(name="skill", description="", body="")
    task = Task(title="Task", prompt="Go.", checks=[{"kind": "answer_pattern", "pattern": "x"}] * checks)
    design = choose_design(text, text, "previous", organisation_skill=False)
    benchmark = BenchmarkInputs(
        agent=AGENT, skill_name="skill", design=design, tasks=[task] * tasks, repeats=3, query_sources={}
    )
    members = [Member(skill_id=str(n), name=f"skill-{n}", change="changed", benchmark=benchmark) for n in range(skills)]
    return SuiteInputs(agent=AGENT, earlier={}, models=[], members=members)


def play(inputs, rate_of, draw):
    """The result and the number of runs. `rate_of` gives a version its chance of passing each check."""
    done, checks = [], len(inputs.members[0].benchmark.tasks[0].checks)
    while isinstance(step := KINDS["suite"].advance(inputs, done), MoreWork):
        for work in step.work:
            assert work.stage == RUN
            order = RunOrder(**work.payload)
            passed = [draw() < rate_of(order.version) for _ in range(checks)]
            score = RunScore(**dict(order), checks=passed, loaded=True, tokens=1, judge_tokens=None, seconds=0)
            done.append(Done(len(done), work, score.as_stored()))
    return step, len(done)


def share_red(inputs, before, after, trials, seed=0):
    """Also the mean number of runs."""
    draw, rates = random.Random(seed).random, {"previous": before, "tested": after}
    played = (play(inputs, rates.get, draw) for _ in range(trials))
    red, runs = zip(*((result.decide(GATE).standing == "failed", count) for result, count in played), strict=True)
    return fmean(red), fmean(runs)


if __name__ == "__main__":
    for rate in (0.5, 0.8):
        red, runs = share_red(suite_of(40), rate, rate, trials=100)
        print(f"40 equal skills at {rate:.0%}: red {red:.1%}, {runs / 2400 - 1:.1%} more runs", flush=True)
    # Each skill is decided on its own runs alone, so the 39 others change nothing here.
    for before in (0.6, 0.8, 1):
        found, _ = share_red(suite_of(1), before, before - 0.2, trials=500)
        print(f"{before:.0%} to {before - 0.2:.0%}: named {found:.1%}", flush=True)
