"""Noticing, from its token count, that a server dropped part of a prompt. Ollama does so without a word."""

from collections.abc import Iterable

from app.domain.testing.lifecycle import Halt, StopReason
from app.domain.transcript import Message
from app.engine.providers.base import Completion, Prompt

SMALLEST_CONTEXT = 2048
FEWEST_BELIEVABLE = 256
"""A lower count for a prompt that fills a context is no count: some servers give a constant."""


def require_whole_prompt(prompt: Prompt, completion: Completion) -> None:
    counted = completion.usage.input if completion.usage else 0
    if counted < FEWEST_BELIEVABLE or prompt.counted_before + prompt.tokens <= SMALLEST_CONTEXT:
        return
    if prompt.counted_before and prompt.messages[-1].calls:
        # A chat only grows while the agent works, so the last count and the last step make a close bound.
        least = prompt.counted_before + _fewest_tokens(_texts(prompt.messages[-1:]))
    else:
        least = _fewest_tokens([prompt.instructions, prompt.question, *_texts(prompt.messages)])
    if least > SMALLEST_CONTEXT and counted < 0.8 * least:
        raise Halt(
            StopReason.PROMPT_TRUNCATED,
            f"The server of {prompt.model!r} read {counted:,} tokens of a prompt that has {least:,} or more, so it "
            "drops part of what it is sent. Give it a larger context (for Ollama, OLLAMA_CONTEXT_LENGTH=32768), "
            "then continue.",
        )


def _texts(messages: Iterable[Message]) -> list[str]:
    return [text for message in messages for text in (message.text, *(call.result for call in message.calls))]


def _fewest_tokens(texts: Iterable[str]) -> int:
    """A word is a token or more. Tools are left out, since some servers do not count them."""
    return sum(min(len(text.split()), len(text) // 5) for text in texts)
