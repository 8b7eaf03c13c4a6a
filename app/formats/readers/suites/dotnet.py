"""The `eval.yaml` of dotnet/skills: `scenarios` with `assertions`, or the later `stimuli` with `graders`."""

import shlex
from pathlib import PurePath

from app.formats.readers.cases import plain_key, read_truth
from app.formats.readers.documents import Document
from app.formats.readers.suites.translation import TranslatedSuite, Translation, each_of, fields_of, literal, values_of

_LISTS = ("scenarios", "stimuli")
_TOOL_KEYS = ("expect_tools", "reject_tools")
_KNOWN = (
    *("name", "description", "tags", "timeout", "prompt", "setup", "environment", "assertions", "graders"),
    *("rubric", "constraints", "expect_activation", *_TOOL_KEYS),
)


def recognises(document: Document) -> bool:
    return any(isinstance(document.at(key).value, list) for key in _LISTS)


def read(document: Document, suite: TranslatedSuite) -> None:
    suite.note_settings(document, (*_LISTS, "environment"))
    for scenario in (each for key in _LISTS for each in each_of(document.at(key))):
        test = Translation(suite, scenario, scenario.at("name").value, scenario.at("prompt").value)
        test.cannot_others(scenario, _KNOWN)
        for setup in (document.at("environment"), scenario.at("environment"), scenario.at("setup")):
            _set_up(test, setup)
        for assertion in (*each_of(scenario.at("assertions")), *each_of(scenario.at("graders"))):
            _assert(test, assertion)
        for criterion in values_of(scenario.at("rubric")):
            test.judged(criterion)
        test.cannot_others(scenario.at("constraints"), _TOOL_KEYS)
        for owner in (scenario, scenario.at("constraints")):
            _constrain(test, owner)
        test.should_load = True
        if (activation := scenario.at("expect_activation")).value is not None:
            test.skill(suite.skill_name, negate=not read_truth(activation))
        test.finish()


def _set_up(test: Translation, setup: Document) -> None:
    files = test.suite.files
    test.cannot_others(setup, ("copy_test_files", "files", "commands"))
    for command in values_of(setup.at("commands")):
        test.cannot(f"the setup command `{command}`")
        test.lacks.append("its setup commands")
    if setup.at("copy_test_files").value and not test.add_folder(".", leaving_out=PurePath(setup.filename).name):
        test.lacks.append("the files of `copy_test_files`, as there are none beside the suite")
    for file in map(fields_of, each_of(setup.at("files"))):
        if "src" not in file:
            source = files.read(str(file.get("source")), from_skill=True) if "source" in file else None
            test.add_file(file.get("path"), file.get("content", source))
        elif not test.add_folder(source_path := str(file["src"]), into=str(file.get("dest", "."))):
            test.add_file(file.get("dest", source_path), files.read(source_path))


def _assert(test: Translation, assertion: Document) -> None:
    given = fields_of(assertion) | fields_of(assertion.at("config"))
    kind = plain_key(str(given.get("type")))
    negate = "_not_" in kind
    match kind.replace("_not_", "_"), given:
        case "exit_success", _:  # It asks only for an answer.
            test.answer_matches(r"\S")
        case "output_contains", {"value": text} | {"substring": text}:
            test.answer_contains(text, ignore_case=not given.get("case_sensitive"), negate=negate)
        case "output_matches", {"pattern": pattern}:
            test.answer_matches(pattern if "config" in given else f"(?i){pattern}", negate=negate)
        case "file_exists", {"path": path}:
            test.file_matches(path, negate=negate)
        case "file_contains", {"path": path, "value": text}:
            (test.file_lacks if negate else test.file_matches)(path, literal(text))
        case "run_command", {"command": command}:
            _run_command(test, str(command), assertion.at("config"))
        case "prompt", _:  # With no prompt of its own, it stands for the rubric.
            if "prompt" in given:
                test.judged(given["prompt"])
        case _:
            test.cannot(f"the assertion `{given.get('type')}`")


def _run_command(test: Translation, command: str, config: Document) -> None:
    given = fields_of(config)
    test.cannot_others(config, ("command", "args", "timeout", "expected_exit_code", "stdout_contains"))
    run = shlex.join([command, *map(str, values_of(config.at("args")))]) if "args" in given else command
    if given.keys() & {"expected_exit_code", "stdout_contains"}:
        run = f"output=$(bash -c {shlex.quote(run)}); test $? = {shlex.quote(str(given.get('expected_exit_code', 0)))}"
    if "stdout_contains" in given:
        run += f' && [[ "$output" == *{shlex.quote(str(given["stdout_contains"]))}* ]]'
    test.check(f"the command `{command}`", kind="command", run=run)


def _constrain(test: Translation, owner: Document) -> None:
    for tool in values_of(owner.at("expect_tools")):
        test.tool(tool)
    for tool in values_of(owner.at("reject_tools")):
        test.tool(tool, max=0)
