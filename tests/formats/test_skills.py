import io
import stat
import struct
import zipfile

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from app.domain.errors import BadInput, TooLarge
from app.domain.skills.text import SkillPackage
from app.formats.readers.skill_contents import skill_files
from app.formats.readers.skill_markdown import read_skill_markdown, write_skill_markdown
from app.formats.readers.skills import LONGEST_TEXT_BYTES, read_skill_folder, read_skill_zip, write_skill_zip
from tests.formats.packages import package_of, zipped
from tests.formats.strategies import json_values, texts

PLAIN = b"---\nname: revenue\ndescription: Net revenue\n---\n\n# Revenue\n"
FOLDER = {
    "SKILL.md": b"---\n# Owned by finance\nname: revenue\ntitle: Revenue\ndescription: >-\n  Net\n  revenue\n"
    b"updated: 2025-01-02\nmetadata: {version: 1.10}\n---\nBody\n",
    "references/ჩანაწერი.md": "წმინდა\r\n".encode(),
    "logo.png": b"\x89PNG\0\xff",
    "evals/evals.json": b"[]",
}


def with_stated_size(data, size):
    """The zip, with its last entry claiming this unpacked size."""
    at = data.rindex(b"PK\x01\x02") + 24
    return data[:at] + struct.pack("<I", size) + data[at + 4 :]


def write_folder(folder, files):
    for name, data in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(data)
    return folder


@pytest.mark.parametrize(
    ("lines", "description"),
    [
        ("description: >-\n  Net\n  revenue", "Net revenue"),
        ("description: |\n  Net\n  ---\n  revenue", "Net\n---\nrevenue\n"),
        ("description: Net --- revenue", "Net --- revenue"),
        ("description: Use when: asked\n  about: revenue\nlicense: MIT", "Use when: asked about: revenue"),
        ('description: "Net" means less refunds', '"Net" means less refunds'),
        ("description:\n  Net revenue.\n  Use when: asked", "Net revenue. Use when: asked"),
        ("description: [Beta]", "[Beta]"),
        ("description: **Always** use", "**Always** use"),
        ("description: 2025", "2025"),
        ("argument-hint: [year] [region]\ndescription: 'It''s net'", "It's net"),
    ],
)
def test_front_matter_reads_as_its_author_meant_however_it_is_saved(lines, description):
    text = f"---\nname: revenue\n{lines}\n---\n\nAbove\n---\nBelow\n"
    package = read_skill_markdown(text.encode()).value
    assert (package.description, package.body) == (description, "Above\n---\nBelow\n")
    assert read_skill_markdown(text.replace("\n", "\r\n").encode("utf-8-sig")).value == package
    assert write_skill_markdown(package) == text


def test_what_is_assumed_about_front_matter_is_noted():
    loaded = read_skill_markdown(b"---\ndescription: Fixes bug #1\nhint: a: b\n---", "fixer/SKILL.md")
    assert (loaded.value.name, loaded.value.front_matter) == ("fixer", {"hint": "a: b"})
    assert [note.split(": ")[1] for note in loaded.notes] == ["hint", "description", "name"]
    cut = read_skill_markdown(b"---\nname: a\ndescription: Fixes bugs\nwhen_to_use: For bug #1\n---")
    assert [note.split(": ")[1] for note in cut.notes] == ["when_to_use"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("# Revenue", "line 1: expected front matter"),
        ("\n---\nname: a", "line 2: the front matter that starts here has no closing"),
        ("---\n---\n", "needs a `name: …`"),
        ("---\nname: a\n---\n", "line 2: description: Field required"),
        ("---\ndescription: d\nname: [a]\n---\n", "line 3: name: Input should be text"),
        ("---\nname: a\ndescription: " + "[" * 2000 + "\n---\n", "line 3: nesting is limited"),
        ("---\nname: &n a\ndescription: *n\n---\n", "line 3: YAML aliases"),
        ("---\nname: a\ndescription: a: b\n  c\nmetadata:\n  d: e: f\n---\n", "line 6: not valid YAML"),
    ],
    ids=lambda value: value[:30],
)
def test_a_broken_skill_file_is_refused_with_its_line(text, message):
    with pytest.raises(BadInput, match=r"^SKILL\.md") as refusal:
        read_skill_markdown(text.encode())
    assert message in refusal.value.detail


def test_a_folder_exports_byte_for_byte_and_hides_its_tests_from_the_model(tmp_path):
    package = read_skill_folder(write_folder(tmp_path, FOLDER)).value
    assert (package.name, package.title) == ("revenue", "Revenue")
    assert package.front_matter == {"updated": "2025-01-02", "metadata": {"version": "1.10"}}
    assert list(package.files) == ["references/ჩანაწერი.md"]
    assert skill_files(package) == FOLDER
    assert read_skill_zip(write_skill_zip(package)).value == package
    assert package_of(FOLDER, "other") == package


def test_a_text_too_long_for_any_model_is_kept_as_bytes(tmp_path):
    files = {"SKILL.md": PLAIN, "all.csv": b"a" * (LONGEST_TEXT_BYTES + 1)}
    found = read_skill_folder(write_folder(tmp_path, files))
    assert (found.value.files, skill_files(found.value)) == ({}, files)
    assert "all.csv: over 5 MB" in found.notes[0]


def test_an_edited_skill_exports_its_edit_and_its_other_keys():
    edited = package_of(FOLDER, "revenue").model_copy(update={"description": "Gross: not net"})
    reread = read_skill_zip(write_skill_zip(edited)).value
    assert (reread.text(), reread.front_matter) == (edited.text(), edited.front_matter)


@settings(max_examples=60)
@given(texts, texts, texts, st.dictionaries(texts, json_values, max_size=2))
def test_any_skill_survives_export_and_import(title, description, body, extra):
    package = SkillPackage(
        name="../a: b", title=title, description=description, body=body.replace("\r", ""), front_matter=extra
    )
    assert read_skill_zip(write_skill_zip(package)).value == package


def test_clutter_and_unsafe_links_are_skipped_with_a_note(tmp_path):
    (tmp_path / "private.txt").write_text("private")
    files = {"SKILL.md": PLAIN, "a.md": b"a", ".git/config": b"c", ".env": b"KEY=1", "evals/key.md": b"42"}
    folder = write_folder(tmp_path / "revenue", files)
    links = {"out": "../private.txt", "up": "..", "key": "evals/key.md", "env": ".env", "loop": "loop"}
    for name, target in {**links, "b.md": "a.md"}.items():
        (folder / name).symlink_to(target)
    loaded = read_skill_folder(folder)
    assert loaded.value.files == {"a.md": "a", "b.md": "a"}
    assert list(loaded.value.assets) == ["evals/key.md"]
    assert {note.split(":")[0] for note in loaded.notes} == {".git", ".env", *links}


def test_a_folder_that_is_no_skill_is_refused(tmp_path):
    with pytest.raises(BadInput, match="has no SKILL"):
        read_skill_folder(tmp_path)
    with pytest.raises(BadInput, match="absent: No such file"):
        read_skill_folder(tmp_path / "absent")


def test_a_zip_may_wrap_the_skill_as_archivers_do():
    link = zipfile.ZipInfo("repo/revenue/link")
    link.external_attr = stat.S_IFLNK << 16
    files = {"repo\\revenue\\skill.md": PLAIN, "./repo/revenue/a.md": b"a", link: b"../README.md"}
    loaded = read_skill_zip(io.BytesIO(zipped(files | {"__MACOSX/._a": b"", "repo/README.md": b""})))
    assert loaded.value == package_of({"SKILL.md": PLAIN, "a.md": b"a"}, "revenue")
    assert {note.split(":")[0] for note in loaded.notes} == {"__MACOSX", "repo/README.md", link.filename}


@pytest.mark.parametrize(
    ("data", "error", "message"),
    [
        (b"not a zip", BadInput, "not a readable zip"),
        (zipped({"a.md": b""}), BadInput, "no SKILL.md"),
        (zipped({"a/SKILL.md": PLAIN, "b/SKILL.md": PLAIN}), BadInput, "several skills"),
        (zipped({"SKILL.md": PLAIN, "a/../../b": b""}), BadInput, "outside the zip"),
        (zipped({"SKILL.md": PLAIN, "..\\b": b""}), BadInput, "outside the zip"),
        (zipped({"SKILL.md": PLAIN, "/b": b""}), BadInput, "outside the zip"),
        (zipped({"SKILL.md": PLAIN, "C:b": b""}), BadInput, "outside the zip"),
        (zipped({"SKILL.md": PLAIN, "a": b"1", "./a": b"2"}), BadInput, "appears twice"),
        (zipped({"SKILL.md": PLAIN}, zipfile.ZIP_BZIP2), BadInput, "deflate"),
        (with_stated_size(zipped({"SKILL.md": PLAIN, "a": b"0" * 9999}), 5), BadInput, "Bad CRC"),
        (with_stated_size(zipped({"SKILL.md": PLAIN, "a": b"0"}), 100_000_001), TooLarge, "100 MB"),
        (zipped({"SKILL.md": PLAIN + b"x" * 1_000_000}), TooLarge, "1 MB"),
        (zipped({"SKILL.md": PLAIN} | dict.fromkeys(map(str, range(500)), b"")), TooLarge, "500 files"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_an_unsafe_or_oversized_zip_is_refused(data, error, message):
    with pytest.raises(error, match=rf"^upload\.zip: .*{message}"):
        read_skill_zip(data, "upload.zip")


def test_only_front_matter_that_an_agent_is_shown_changes_the_digest():
    def digest(line):
        return read_skill_markdown(f"---\nname: a\ndescription: b\n{line}\n---\nBody".encode()).value.digest()

    assert digest("") == digest("license: MIT") == digest("disable-model-invocation: false")
    assert len({digest(""), digest("when_to_use: c"), digest("disable-model-invocation: true")}) == 3
