"""The tools that are compared: how each is installed and run. Their commands run in a folder that holds job.json."""

import shutil
import subprocess
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from benchmarks.workload import Job

OURS = "skilltrial"
OURS_AT_OPENAI = "skilltrial, `openai:`"
"""In the bills, where the name of the provider changes how judges are asked."""
EARLIER = "earlier-release"
VERSIONS = {"inspect-ai": "0.3.299", "pydantic-evals": "2.85.0", "promptfoo": "0.126.0"}
REPOSITORY = Path(__file__).resolve().parents[1]

Command = Sequence[str | Path]

_SCRIPTS = REPOSITORY / "benchmarks/peers"
_OPENAI = "openai==3.77.0"
_NODE = "nodejs=24.16.0"
_ENVIRONMENTS = {"inspect-ai": "v-inspect", "pydantic-evals": "v-pydantic"}
_EXTRAS = {"pydantic-evals": [f"pydantic-ai-slim[openai]=={VERSIONS['pydantic-evals']}"]}


@dataclass(frozen=True)
class Tool:
    run: Command
    collect: Command
    """Prints JSON with `runs_ok` and `checks_passed`, from what the tool saved. It is not timed."""
    prepare: Command = ()
    """Writes the files that a user would write by hand. It is not timed."""
    environment: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Installed:
    root: Path
    """Holds the peers and the jobs."""
    earlier: Path | None = None
    """The `skilltrial` command of an earlier release."""


def tool_for(name: str, job: Job, installed: Installed) -> Tool:
    root = installed.root
    if name == OURS:
        return _skilltrial(job, [str(Path(sys.executable).with_name("skilltrial"))])
    if name == EARLIER:
        return _skilltrial(job, [str(installed.earlier)])
    if name == "promptfoo":
        return _promptfoo(job, root)
    script = [_python(name, root), _SCRIPTS / f"{name.partition('-')[0]}_peer.py"]
    quiet = {"INSPECT_DISPLAY": "plain", "PYDANTIC_AI_NO_BANNER": "1", "PYDANTIC_AI_NO_VERSION_CHECK": "1"}
    return Tool(script, [*script, "collect"], environment=quiet)


def install(peer: str, root: Path) -> None:
    """Install a peer under `root` unless its pinned version is there. Runs none of its code."""
    root.mkdir(parents=True, exist_ok=True)
    if peer == "promptfoo":
        _install_promptfoo(root)
        return
    home, version = root / _ENVIRONMENTS[peer], VERSIONS[peer]
    if not any(home.glob(f"lib/*/site-packages/{peer.replace('-', '_')}-{version}.dist-info")):
        subprocess.run([sys.executable, "-m", "venv", home], check=True)
        wanted = [f"{peer}=={version}", _OPENAI, *_EXTRAS.get(peer, ())]
        subprocess.run([_python(peer, root), "-m", "pip", "install", "--quiet", *wanted], check=True)


def _python(peer: str, root: Path) -> Path:
    return root / _ENVIRONMENTS[peer] / "bin/python"


def _skilltrial(job: Job, command: list[str]) -> Tool:
    files: Command = [sys.executable, REPOSITORY / "benchmarks/skill_files.py"]
    against = ["without" if name == "none" else name for name in job["versions"] if name != "rev4"]
    bench = ["bench", *(f"--against={name}" for name in against), "--repeats", str(job["repeats"])]
    test = bench if job["kind"] == "benchmark" else ["trigger", "--probes", str(job["repeats"])]
    mind = ["--instructions", "mind.md"]
    mind += ["--source", "ledger"] * (len(job["tools"]) > 1) + ["--catalogue", "others"] * bool(job["other_skills"])
    return Tool(
        run=[*command, *test, "rev4", *mind, "--yes"],
        collect=[*files, *command, "collect"],
        prepare=[*files, "prepare"],
        environment={"SKILLTRIAL_CONFIG": "skilltrial.toml", "OPENAI_API_KEY": "x"},
    )


def _promptfoo(job: Job, root: Path) -> Tool:
    node = root / "node/bin/node"
    script: Command = [node, root / "pf/promptfoo_peer.mjs"]
    command: Command = [
        node,
        root / "pf/node_modules/promptfoo/dist/src/entrypoint.js",
        "eval",
        *([] if job.get("cache") else ["--no-cache"]),
        "--no-share",
    ]
    settings = {f"PROMPTFOO_DISABLE_{what}": "1" for what in ("TELEMETRY", "UPDATE", "SHARING", "REMOTE_GENERATION")}
    # -j counts runs, and by default a run grades three assertions at once. With one, -j limits calls.
    settings |= {
        "PROMPTFOO_CACHE_ENABLED": str(bool(job.get("cache"))).lower(),
        "PROMPTFOO_ASSERTIONS_MAX_CONCURRENCY": "1",
    }
    return Tool(
        run=[*command, "-j", str(job["max_in_flight"]), "--repeat", str(job["repeats"]), "-o", "results.json"],
        collect=[*script, "collect"],
        prepare=[*script, "prepare"],
        environment=settings,
    )


def _install_promptfoo(root: Path) -> None:
    node, project, version = root / "node", root / "pf", VERSIONS["promptfoo"]
    if not (node / "bin/node").exists():
        subprocess.run(["micromamba", "create", "-q", "-y", "-p", node, "-c", "conda-forge", _NODE], check=True)
    manifest = project / "node_modules/promptfoo/package.json"
    if not (manifest.exists() and f'"version": "{version}"' in manifest.read_text()):
        npm: Command = [node / "bin/node", node / "bin/npm", "install", "--ignore-scripts", "--no-audit", "--no-fund"]
        subprocess.run([*npm, "--prefix", project, f"promptfoo@{version}"], check=True)
    shutil.copy(_SCRIPTS / "promptfoo_peer.mjs", project)  # Node looks for the openai SDK beside the script
