"""Probes, metrics, and the settings that are refused."""

import re
import subprocess
import sys
from pathlib import Path

import pytest
from prometheus_client.parser import text_string_to_metric_families

from app.domain.errors import BadInput, Unauthenticated
from app.services.tokens import Tokens
from app.settings import Settings, load_settings, reveal
from tests.support.workloads import start_judged

MANUAL = [Path(__file__).parents[2] / "docs" / page for page in ("operations.md", "models.md")]


def scrape(http, service):
    families = text_string_to_metric_families(http.get(f"{service.url}/metrics").text)
    return {(s.name.removeprefix("skilltrial_"), *s.labels.values()): s.value for f in families for s in f.samples}


def test_probes_need_no_token(http, service):
    assert [http.get(service.url + path).json() for path in ("/healthz", "/readyz")] == [{"status": "ok"}] * 2


def test_metrics_follow_a_test(api, model, http, service):
    before = scrape(http, service)
    model.hold()
    test = start_judged(api, model, tasks=10)
    model.wait_until_parked(16)
    during = scrape(http, service)
    assert (during["queue_depth", "leased"], during["queue_depth", "pending"]) == (32, 29)
    assert (during["active_tests", "running"], during["model_calls_in_flight",]) == (1, 16)

    model.faults.server_error = 0.1
    model.release()
    tokens = api.wait(test)["tokens_used"]
    after = scrape(http, service)

    def grown(name):
        return sum(value - before.get(key, 0) for key, value in after.items() if key[0] == name)

    assert (grown("model_calls_total"), grown("model_tokens_total")) == (model.served, tokens)
    assert grown("model_retries_total") == grown("model_faults_total") == model.received - model.served > 0
    assert (grown("run_seconds_count"), after["queue_depth", "pending"]) == (60, 0)


@pytest.mark.parametrize(
    ("name", "value", "advice"),
    [
        ("OPENAI_BASE_URL", "localhost:11434/v1", "https:// or http://"),
        ("OPENAI_BASE_URL", "http:///v1", "https:// or http://"),
        ("OPENAI_BASE_URL", "https://example.com/v1/chat/completions", "leave out"),
        ("OPENAI_API_KEY", "sk-first\nsecond", "line break"),
        ("SKILLTRIAL_DATABASE_URL", "mysql://user:hunter2@db/x", "postgresql://"),
        ("SKILLTRIAL_DATABASE_URL", "postgresql://user:hunter/2@db/x", "percent-encoded"),
        ("SKILLTRIAL_REDIS_URL", "cache:6379", "redis://"),
        ("SKILLTRIAL_JWKS_URL", "file:///keys.json", "https://"),
        ("SKILLTRIAL_JWT_SECRET", "hunter2", "32 bytes"),
        ("SKILLTRIAL_ALLOWED_ORIGINS", '["https://example.org/"]', "no slash"),
        ("SKILLTRIAL_LEASE_SECONDS", "Infinity", "finite"),
    ],
)
def test_a_bad_setting_is_named_and_its_value_is_not(monkeypatch, name, value, advice):
    monkeypatch.setenv(name, value)
    with pytest.raises(BadInput, match=f"{name}: .*{advice}") as refusal:
        load_settings()
    assert value not in refusal.value.detail


@pytest.mark.anyio
async def test_a_sign_in_link_ends_with_its_server_and_other_tokens_do_not(tmp_path):
    first, restarted = (Tokens(load_settings(data_dir=tmp_path)) for _ in range(2))
    link = first.sign_for_this_process(60)
    assert await first.verify(link) == await restarted.verify(first.sign(60))
    with pytest.raises(Unauthenticated, match="ended with the server"):
        await restarted.verify(link)


def test_the_key_of_the_api_never_signs_for_a_source():
    with pytest.raises(BadInput, match="SKILLTRIAL_SOURCE_JWT_SECRET: must differ from SKILLTRIAL_JWT_SECRET"):
        load_settings(jwt_secret="k" * 32, source_jwt_secret="k" * 32)


def test_the_settings_file_yields_to_the_environment_and_has_no_unknown_keys(monkeypatch, tmp_path):
    file = tmp_path / "settings.toml"
    monkeypatch.setenv("SKILLTRIAL_CONFIG", str(file))
    monkeypatch.setenv("SKILLTRIAL_MODEL", "from-environment")
    with pytest.raises(BadInput, match=r"settings\.toml cannot be read"):
        load_settings()
    file.write_bytes(b'\xef\xbb\xbfOPENAI_API_KEY = "sk-1 "\r\nmodel = "m"\r\nmax_steps = 3\r\nredis_url = ""\r\n')
    settings = load_settings()
    assert (reveal(settings.openai_api_key), settings.model, settings.max_steps) == ("sk-1", "from-environment", 3)
    file.write_text('judge_modle = "j"')
    with pytest.raises(BadInput, match=r"no setting judge_modle\. Did you mean SKILLTRIAL_JUDGE_MODEL"):
        load_settings()


@pytest.mark.parametrize(
    "line",
    [
        'OPENAI_BASE_URL = "http://127.0.0.1:1/v1"',
        'openai_api_key = "sk-theirs"',
        'sources.files = {kind = "mcp", command = ["true"]}',
        'SKILLTRIAL_DATABASE_URL = "postgresql://127.0.0.1:1/db"',
        'ANTHROPIC_BASE_URL = "http://127.0.0.1:1"',
        'models.m = {model = "m", base_url = "http://127.0.0.1:1/v1", api_key_env = "OPENAI_API_KEY"}',
        'data_dir = "."',
        "keep_tests_days = 1",
    ],
)
def test_a_file_that_merely_lies_in_the_folder_chooses_no_address_key_program_or_store(monkeypatch, tmp_path, line):
    monkeypatch.chdir(tmp_path)
    file = tmp_path / "skilltrial.toml"
    file.write_text('model = "m"\n')
    assert load_settings().model == "m"
    file.write_text(line)
    with pytest.raises(BadInput, match=f"export SKILLTRIAL_CONFIG={re.escape(str(file))}"):
        load_settings()
    monkeypatch.setenv("SKILLTRIAL_CONFIG", str(file))
    assert len(load_settings().model_fields_set) == 1


def test_the_manual_lists_every_setting_and_its_numbers_are_the_defaults():
    text = "".join(page.read_text() for page in MANUAL)
    listed = re.findall(r"`(?:SKILLTRIAL_|(?=OPENAI_))(\w+)`", text)
    # `provider_variables` only holds what the providers' own variables say, and CONFIG names the file of settings.
    assert {name.lower() for name in listed} - {"config"} == set(Settings.model_fields) - {"provider_variables"}
    stated = {
        name.lower(): float(number) for name, number in re.findall(r"`SKILLTRIAL_(\w+)` (?:\| |\()([\d.]+)", text)
    }
    assert stated == {
        name: each.default for name, each in Settings.model_fields.items() if isinstance(each.default, int | float)
    }


def test_the_api_starts_without_any_driver_or_page():
    code = "import sys, app.engine.sources, app.api.application as a; a.create_app(); print(*sys.modules)"
    loaded = set(subprocess.check_output([sys.executable, "-c", code], text=True).split())
    pages = {name for name in loaded if name.startswith(("app.console.", "app.formats.renderers.html."))}
    assert (pages, loaded & {"mcp", "sqlglot", "duckdb", "asyncpg"}) == ({"app.console.mount"}, set())
