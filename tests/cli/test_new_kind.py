"""A new kind of test, added to a copy of the source as docs/architecture.md says."""

import json
import shutil
from pathlib import Path

from skilltrial.simulator import say
from tests.console.browsing import visit
from tests.service.test_exports import every_export, marks, rows
from tests.support.api import Api, problem
from tests.support.processes import Skilltrial, copy_the_source, environment

ROOT = Path(__file__).parents[2]


def add_the_kind(root):
    copy_the_source(root)
    shutil.copy(ROOT / "tests/support/toy_kind.py", root / "app/services/kinds/echo.py")
    registry = root / "app/services/kinds/__init__.py"
    source = registry.read_text().replace("\nKINDS", "from app.services.kinds.echo import Echo\n\nKINDS")
    registry.write_text(source.replace('    "benchmark":', '    "echo": Echo(),\n    "benchmark":'))


def test_a_new_kind_runs_exports_shows_and_gates(cli, http, model, model_url, tmp_path):
    add_the_kind(tmp_path)
    model.script = lambda body: say("I only know apple.")
    with Skilltrial("serve", env=environment(model_url, data_dir=tmp_path / "served"), directory=tmp_path) as server:
        api = Api(http, server.url)
        mind = api.mind()
        skill = api.skill(mind)
        refusal = problem(api.request("POST", f"/v1/minds/{mind}/estimates", {"kind": "echo"}), 422)
        assert refusal["errors"][0]["field"] == "words"
        test = api.run(mind, skill, "echo", words=["apple", "pear"])
        assert (test["result"]["standing"], test["result"]["doubts"]) == ("failed", [])
        assert api.get(f"/v1/skills/{skill}/tests")["items"][0]["headline"]["standing"] == "failed"
        assert "EchoResult" in api.get("/openapi.json")["components"]["schemas"]

        files = every_export(api, test)
        for form, text in files.items():
            assert "Did not pass" in text and "50% of the words" in text and "pear" in text, form
        assert [run["echoed"] for run in json.loads(files["json"])["runs"]] == [True, False]
        assert [(row["word"], row["echoed"]) for row in rows(files["csv"])] == [("apple", "true"), ("pear", "false")]
        assert marks(api, test) == {"Verdict": "failure", "apple": "pass", "pear": "failure"}
        assert files["html"].count(">Transcript<") == 2
        assert not [form for form, text in every_export(api.acting(sub="bo"), test).items() if "only know" in text]

        at = f"/tests/{test['id']}"
        assert f'href="{at}/review/1"' in visit(api, at).text
        for page in (at, f"{at}/review/1", f"{at}/runs/{api.runs(test['id'])[1]['id']}"):
            assert "I only know apple." in visit(api, page).text, page

        served = ("--server", server.url, "--token", api.headers["Authorization"].removeprefix("Bearer "))
        shown = cli("show", test["id"], *served).out
        assert "Echo of monthly-close: DID NOT PASS  50% of the words came back." in shown and "✗ pear" in shown
        for least, status in [(0.8, 1), (0.5, 0)]:
            model.faults.out_of_quota = True
            stopped = api.run(mind, skill, "echo", words=["apple", "pear"])
            assert marks(api, stopped) == {"Verdict": "error"}
            model.faults.out_of_quota = False
            assert cli("continue", stopped["id"], "--min-recall", least, *served).status == status
