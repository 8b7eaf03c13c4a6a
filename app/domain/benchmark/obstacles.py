"""Signs that a run failed for want of something that the test did not give it: a user, a shell or a program."""

import re

from app.domain.grading.checks.judged import Judged
from app.domain.grading.tasks import Task
from app.domain.skills.scripts import names
from app.domain.skills.text import SkillText
from app.domain.transcript import Transcript

CLOSING_LENGTH = 300
"""A question that is followed by more than this was not what the answer ended on."""
MOST_PROGRAMS = 5

_SENTENCE = re.compile(r"[^\n.!?。？]++[.!?。？]*+")
_REQUEST = re.compile(
    r"[?？]$|\bplease (?:tell|provide|confirm|specify|share|clarify|send|give|choose)\b"
    r"|\bI(?:'ll| will)? need (?:to know|you to)\b|\blet me know (?:which|what|who|when|how)\b",
    re.IGNORECASE,
)
_OFFER = re.compile(
    r"\b(?:would you like|(?:do you )?want me to|shall I|should I also|anything else|(?:that|this) help|make sense)\b",
    re.IGNORECASE,
)
_SHELL_BLOCK = re.compile(r"```(?:bash|sh|shell|zsh|console)\b")
_RUNS = re.compile(r"(?:the (?:agent|assistant) )?\b(?:ran|runs|running|execut(?:es|ed|ing))\b", re.IGNORECASE)
_MAKES = r"(?:creat|sav|updat|delet|produc|generat)e[sd]?|writes?|wrote|edit(?:s|ed)?|modifie[sd]"
_IS_MADE = r"exists|(?:is|are|was|were) (?:created|written|saved)"
_A_FILE = r"files?\b|(?-i:(?![A-Z][a-z]+\.js)\S{0,200}[\w*]\.[a-z]{1,6})\b(?![.(]\S)"
"""The word, or a name with a suffix, unless that is a product such as Node.js or a call such as pd.concat()."""
_SOME_WORDS = r"(?:\S{1,80} ){0,4}"
_MAKES_A_FILE = re.compile(
    rf"(?:(?:the )?(?:agent|assistant) )?(?:{_MAKES}) {_SOME_WORDS}(?:{_A_FILE})"
    rf"|{_SOME_WORDS}(?:{_A_FILE})`? (?:(?:named )?\S{{1,200}} )?(?:{_IS_MADE})\b",
    re.IGNORECASE,
)
_NOT_FOUND = re.compile(
    r"(?:line \d+|bash|sh: \d+): ([\w.+-]{1,60}): (?:command )?not found"
    r"|(?:No module named|Cannot find (?:module|package)) '?([\w@][\w@/-]{0,60})"
    r"|env: .([\w.+-]{1,60}).: No such file"
    r"|_execute_child\n(?:.{0,200}\n){1,3}?FileNotFoundError: \[Errno 2\] No such file or directory: '([\w+-]{1,60})'"
)


def asks_the_user(answer: str) -> bool:
    """An offer of more help counts only if the answer holds little else."""
    lines = re.sub(r"https?://\S+", "", "".join(answer[-20_000:].split("```")[::2])).splitlines()
    prose = "\n".join(line for line in lines if not line.startswith("#")).strip()
    for sentence in _SENTENCE.finditer(prose):
        if len(prose) - sentence.end() <= CLOSING_LENGTH and _REQUEST.search(sentence[0]):
            only_offers = _OFFER.search(sentence[0]) and 2 * len(sentence[0]) < len(prose)
            if not only_offers:
                return True
    return False


def criteria_for_a_workspace(task: Task, skill: SkillText) -> list[int]:
    """Those that want a file made ("Creates out.csv"), or one of the skill's commands run ("Runs the tests first")."""
    gives_commands = _SHELL_BLOCK.search(skill.body)

    def needs_one(check: Judged) -> bool:
        # Further into a criterion on the answer, running is something that the answer talks of.
        runs = (_RUNS.search if check.about == "process" else _RUNS.match)(check.criterion)
        return bool((runs and gives_commands) or _MAKES_A_FILE.match(check.criterion))

    return [index for index, check in enumerate(task.checks) if isinstance(check, Judged) and needs_one(check)]


def programs_lacked(transcript: Transcript, skill: SkillText) -> tuple[str, ...]:
    """Programs and modules that the skill names and does not ship, and that the run's commands did not find."""
    results = (call.result for call in transcript.calls if not call.skill)
    missing = dict.fromkeys("".join(groups) for result in results for groups in _NOT_FOUND.findall(result))
    shipped = {name for path in skill.files for part in path.split("/") for name in (part, part.partition(".")[0])}
    return tuple(name for name in list(missing)[:MOST_PROGRAMS] if name not in shipped and names(skill, name))
