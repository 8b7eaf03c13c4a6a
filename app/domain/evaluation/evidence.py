"""What an evaluation's judges are shown: the skill's text, and a seeded sample of its sessions."""

import hashlib
import heapq
from collections.abc import Sequence
from itertools import chain, zip_longest

from app.domain.base import Model
from app.domain.errors import Conflict
from app.domain.evaluation.result import Origin, Sample
from app.domain.grading.passages import TAG_CHARACTERS, Passage, passages_of
from app.domain.skills.text import SkillText
from app.domain.transcript import Transcript
from app.domain.words import counted

THE_SKILL = Origin(kind="skill", label="the skill's text")
_BYTES_A_PASSAGE = 500


class Exhibit(Model):
    """A captured session or a benchmark run."""

    origin: Origin
    transcript: Transcript

    @property
    def passages(self) -> list[Passage]:
        return list(passages_of(self.transcript))

    def fits(self, characters: int) -> bool:
        """Whether judges can read it once its tool results are cut, which is all that may be."""
        return sum(TAG_CHARACTERS + len(p.text) * (p.label != "tool_result") for p in self.passages) <= characters

    def size(self) -> int:
        """About how many bytes it takes in memory."""
        return sum(_BYTES_A_PASSAGE + len(passage.text) for passage in self.passages)


def draw(pools: Sequence[Sequence[str]], seed: int, count: int) -> list[tuple[int, str]]:
    """Keys with their pool's index. Pools take turns, so that many benchmark runs cannot crowd out real sessions.

    A key's rank depends on the seed alone, so a new session displaces at most one other.
    """

    def rank(key: str) -> bytes:
        return hashlib.sha256(f"{seed}/{key}".encode()).digest()

    ranked = [[(index, key) for key in heapq.nsmallest(count, pool, key=rank)] for index, pool in enumerate(pools)]
    return [drawn for drawn in chain.from_iterable(zip_longest(*ranked)) if drawn][:count]


def state_sample(
    exhibits: Sequence[Exhibit], *, sessions: int | None, runs: int, too_long: int, other_sessions: int, seed: int
) -> Sample:
    """`sessions` is None when the caller may not see captured sessions."""
    captured = sum(exhibit.origin.kind == "session" for exhibit in exhibits)
    sentences = [
        f"Considered {captured:,} of {counted(sessions or 0, 'captured session')} and "
        f"{len(exhibits) - captured:,} of {counted(runs, 'benchmark run')} that loaded this text."
    ]
    if exhibits and len(exhibits) + too_long < (sessions or 0) + runs:
        sentences.append(f"They were drawn with seed {seed}.")
    if too_long:
        sentences.append(f"Passed over {too_long:,} that the judges' context cannot hold.")
    if other_sessions:
        sentences.append(f"Left out {counted(other_sessions, 'session')} that loaded another or an unknown revision.")
    if sessions is None:
        sentences.append("Captured sessions were not searched: that needs the permission sessions.view.")
    return Sample(
        sessions_available=sessions or 0,
        sessions_considered=captured,
        runs_available=runs,
        runs_considered=len(exhibits) - captured,
        too_long=too_long,
        other_sessions=other_sessions,
        seed=seed,
        explanation=" ".join(sentences),
    )


def fit_skill(skill: SkillText, characters: int) -> tuple[SkillText, list[str]]:
    """The skill with the files that a judge has room for, and the paths of the rest. Nothing is shown in part."""
    room = characters - len(skill.description) - len(skill.body)
    if room < 0:
        detail = (
            f"The skill has {characters - room:,} characters, and the judge model reads {characters:,}. "
            "Shorten it, or raise SKILLTRIAL_JUDGE_CONTEXT_CHARACTERS."
        )
        raise Conflict(detail, slug="skill-too-long")
    files = {}
    for path, text in sorted(skill.files.items()):
        if len(text) <= room:
            files[path] = text
            room -= len(text)
    return skill.model_copy(update={"files": files}), sorted(set(skill.files) - set(files))


def skill_passages(skill: SkillText, unseen_files: Sequence[str]) -> list[Passage]:
    parts = {part: text for part, text in {"name": skill.name, "title": skill.title}.items() if text} | parts_of(skill)
    labelled = ((Passage("note", f"Its {part}:"), Passage("skill", text, part)) for part, text in parts.items())
    unseen = (Passage("note", f"Its files/{path} exists, but is not shown.") for path in unseen_files)
    return [*chain.from_iterable(labelled), *unseen]


def parts_of(skill: SkillText) -> dict[str, str]:
    """What a model reads of a skill, under the names that diffs use."""
    files = {f"files/{path}": text for path, text in skill.files.items()}
    return {"description": skill.description, "body": skill.body, **files}
