"""A question's probes: does the model reach for the skill?"""

from dataclasses import dataclass, field
from functools import cached_property

from app.domain.testing.lifecycle import Outcome
from app.domain.transcript import LOAD_SKILL, Message, ToolCall, parse_arguments
from app.domain.trigger.inputs import ProbeScore, ProbingInputs
from app.domain.trigger.runs import ProbeDetail, ProbeDetails
from app.engine.assignment import Assignment
from app.engine.chat.agent import Agent
from app.engine.chat.conversation import Chat
from app.engine.journal import together
from app.engine.providers import UNMEASURED, ProviderFailure, Reply
from app.engine.sources import SourceFailure

CUT_OFF = "The response reached the output limit before it showed whether the skill would load."
UNREADABLE = f"The arguments of a {LOAD_SKILL} call could not be read, so it is not known which skill was meant."
_DOUBTS = UNMEASURED | {
    "cut_off": CUT_OFF,
    "malformed_call": "The provider could not read the model's tool call, so it is not known what was meant.",
}


class PreparedInputs(ProbingInputs):
    """Keeps what all probes of a description share, for as long as a worker holds the test."""

    @cached_property
    def _agents(self) -> dict[str, Agent]:
        return {}

    def agent_with(self, description: str) -> Agent:
        if description not in self._agents:
            self._agents[description] = Agent(self.agent, self.skill.model_copy(update={"description": description}))
        return self._agents[description]


@dataclass(slots=True)
class _Probe:
    skills: list[str] = field(default_factory=list)
    responses: list[Message] = field(default_factory=list)
    failure: str | None = None

    def read(self, reply: Reply, agent: Agent, tested: str) -> None:
        """A load that was seen stands, whatever came after it. Only a whole response can show that there was none."""
        asked = [parse_arguments(call.arguments) for call in reply.calls if call.name == LOAD_SKILL]
        for arguments in filter(None, asked):
            if (skill := agent.skill_named(arguments)) and skill.name not in self.skills:
                self.skills.append(skill.name)
        doubt = _DOUBTS.get(reply.ending, UNREADABLE if None in asked else None)
        self.failure = None if tested in self.skills else doubt

    def end_on(self, reply: Reply) -> None:
        calls = tuple(
            ToolCall(id=c.id, name=c.name, arguments=c.arguments, status="planned", result="") for c in reply.calls
        )
        self.responses.append(Message(role="assistant", text=reply.text, calls=calls))


async def probe_question(inputs: PreparedInputs, description: str, assignment: Assignment) -> Outcome:
    agent, case = inputs.agent_with(description), inputs.cases[assignment.work.subject or 0]
    first = await assignment.calls.sample("first", agent.prompt(case.history, {}), inputs.probes)
    probes = [_Probe() for _ in first.replies]
    looking = []
    for index, (probe, reply) in enumerate(zip(probes, first.replies, strict=True)):
        probe.read(reply, agent, inputs.skill.name)
        if inputs.steps > 1 and _goes_on(probe, reply, inputs):
            looking.append(_look_further(probe, reply, f"probe/{index}", agent, inputs, assignment))
        else:
            probe.end_on(reply)
    if looking:
        await together(looking)
    probes += [_Probe(failure=first.failure) for _ in range(inputs.probes - len(probes))]
    if any(probe.failure in (*_DOUBTS.values(), UNREADABLE) for probe in probes):
        assignment.calls.journal.forget("")
    return _outcome(probes)


def _goes_on(probe: _Probe, reply: Reply, inputs: ProbingInputs) -> bool:
    return bool(reply.calls) and reply.ending == "complete" and inputs.skill.name not in probe.skills


async def _look_further(
    probe: _Probe, reply: Reply, key: str, agent: Agent, inputs: ProbingInputs, assignment: Assignment
) -> None:
    history = inputs.cases[assignment.work.subject or 0].history
    last: Reply | None = reply
    async with assignment.environment(agent) as environment:
        chat = Chat(assignment.calls, agent, environment, history, key)
        try:
            for _ in range(inputs.steps - 1):
                await chat.take(reply)
                last = reply = await chat.next_reply()
                probe.read(reply, agent, inputs.skill.name)
                if not _goes_on(probe, reply, inputs):
                    break
        except (ProviderFailure, SourceFailure) as failure:
            probe.failure, last = str(failure), None
    probe.responses = chat.transcript.as_stored().messages[len(history) :]
    if last:
        probe.end_on(last)


def _outcome(probes: list[_Probe]) -> Outcome:
    loads = [None if probe.failure else probe.skills for probe in probes]
    score = ProbeScore(loads=loads, cut_off=sum(probe.failure == CUT_OFF for probe in probes))
    details = ProbeDetails(probes=[ProbeDetail(responses=probe.responses, failure=probe.failure) for probe in probes])
    return Outcome(score.model_dump(exclude_defaults=True), details.model_dump(exclude_defaults=True), None in loads)
