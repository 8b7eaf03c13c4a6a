"""The chat loop of one run."""

from collections.abc import Sequence
from dataclasses import replace

from app.domain.grading.prose import without_tagged_reasoning
from app.domain.transcript import ChatEnding, Message, ToolCall, ToolResult, Transcript, parse_arguments
from app.engine.chat.agent import Agent
from app.engine.chat.environment import Environment
from app.engine.providers import UNMEASURED, ModelCalls, ProviderFailure, Reply, RequestedCall, add_tokens


class Chat:
    """A conversation with an agent. If a provider or a source fails it, what it reached stays readable."""

    def __init__(
        self, calls: ModelCalls, agent: Agent, environment: Environment, history: Sequence[Message], key: str = "chat"
    ) -> None:
        self._calls = calls
        self._agent = agent
        self._environment = environment
        self._key = key
        self._messages = list(history)
        self._replies: dict[int, Reply] = {}
        self._ending: ChatEnding = "answered"
        self._input_tokens = 0
        self.tokens: int | None = 0
        self.seconds = 0.0
        """Time in the model and in tools. Waiting for a slot or a retry is not the agent's doing."""

    @property
    def transcript(self) -> Transcript:
        return Transcript(messages=self._messages, ending=self._ending)

    async def finish(self) -> None:
        """Let the agent work until it answers or reaches the step limit."""
        for _ in range(self._agent.setup.max_steps):
            if not await self.take(await self.next_reply()):
                return
        self._ending = "step_limit"

    async def answer(self, text: str) -> None:
        """Give the agent its user's next message, and let it work again."""
        self._messages.append(Message(role="user", text=text))
        await self.finish()

    async def next_reply(self) -> Reply:
        key = f"{self._key}/{len(self._messages)}"
        prompt = self._agent.prompt(self._messages, self._replies)
        samples = await self._calls.sample(key, replace(prompt, counted_before=self._input_tokens))
        if samples.failure:
            raise ProviderFailure(samples.failure)
        self.tokens = add_tokens((self.tokens, samples.tokens))
        self.seconds += samples.seconds
        self._input_tokens = samples.usage.input if samples.usage else 0
        return samples.replies[0]

    async def take(self, reply: Reply) -> bool:
        """Add a reply to the chat and serve its tool calls. False when it was the final answer."""
        if reply.ending != "complete":
            self._end_early(reply)
            return False
        calls: list[ToolCall] = []
        for index, asked in enumerate(reply.calls):
            result = await self._serve(f"{self._key}/{len(self._messages)}/tool/{index}", asked)
            unique = asked.id and all(asked.id != call.id for call in calls)
            call_id = asked.id if unique else f"call_{len(self._messages)}_{index}"
            calls.append(ToolCall(id=call_id, name=asked.name, arguments=asked.arguments, **dict(result)))
        self._replies[len(self._messages)] = reply
        self._messages.append(Message(role="assistant", text=without_tagged_reasoning(reply.text), calls=tuple(calls)))
        return bool(calls)

    def _end_early(self, reply: Reply) -> None:
        if reply.ending == "context_overflow" or reply.ending == "malformed_call":
            self._ending = reply.ending
            return
        self._calls.journal.forget(f"{self._key}/{len(self._messages)}/")  # so that regrading asks again
        if reply.ending == "cut_off":
            self._ending = "cut_off"
            self._messages.append(Message(role="assistant", text=without_tagged_reasoning(reply.text)))
        raise ProviderFailure(UNMEASURED[reply.ending])

    async def _serve(self, key: str, call: RequestedCall) -> ToolResult:
        arguments = parse_arguments(call.arguments)
        if arguments is None:
            return ToolResult(status="error", result="The arguments were not a whole JSON object. Try again.")
        if built_in := self._agent.serve(call.name, arguments):
            return built_in
        step = await self._environment.call(key, call.name, arguments)
        self.seconds += step.seconds
        return step.result
