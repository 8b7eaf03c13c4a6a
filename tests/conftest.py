import gc
import itertools
import os
import sqlite3
from contextlib import ExitStack, closing

import httpx2
import hypothesis
import pytest

from app.domain.model_settings import PROVIDER_VARIABLES
from app.logs import configure_logs
from skilltrial.__main__ import COLLECTION_THRESHOLDS
from skilltrial.simulator import Faults, Simulator, running
from tests.support.api import Api, wait_until
from tests.support.service import running_service

ORGANISATIONS = [f"org-{number}" for number in range(1000)]
_organisations = itertools.cycle(ORGANISATIONS)
LEDGER = """
    CREATE TABLE entries (region TEXT, status TEXT, amount REAL);
    INSERT INTO entries VALUES ('north', 'posted', 1200.5), ('south', 'posted', 3009.5), ('south', 'void', 99);
"""


def pytest_configure():
    hypothesis.settings.register_profile("repeatable", derandomize=True, deadline=None, database=None)
    hypothesis.settings.load_profile("repeatable")
    gc.set_threshold(*COLLECTION_THRESHOLDS)


def pytest_xdist_auto_num_workers():
    return (os.cpu_count() or 1) + 1  # a test often waits for a process, a browser or a lease


def pytest_collection_finish():
    gc.freeze()  # as a server does, or each full collection looks through every library and test


@pytest.fixture(scope="session", autouse=True)
def _own_settings_only(tmp_path_factory):
    """No test may reach a developer's real model, database or data directory."""
    with pytest.MonkeyPatch.context() as patch:
        for name in [name for name in os.environ if name.upper().startswith(("SKILLTRIAL_", "OPENAI_"))]:
            patch.delenv(name)
        for name in PROVIDER_VARIABLES:
            patch.delenv(name, raising=False)
        patch.setenv("XDG_DATA_HOME", str(tmp_path_factory.mktemp("home")))
        patch.chdir(tmp_path_factory.mktemp("cwd"))
        configure_logs("warning")
        yield


@pytest.fixture
def anyio_backend():
    return "asyncio"


@pytest.fixture(scope="session")
def http():
    with httpx2.Client(timeout=60, trust_env=False) as client:
        yield client


@pytest.fixture(scope="session")
def ledger(tmp_path_factory):
    path = tmp_path_factory.mktemp("ledger") / "ledger.db"
    with closing(sqlite3.connect(path)) as database:
        database.executescript(LEDGER)
    return path


@pytest.fixture(scope="session")
def _served_model():
    simulator = Simulator(record=True)
    with running(simulator) as url:
        yield simulator, url


@pytest.fixture
def model(_served_model):
    """The simulated model behind `api`, as good as new."""
    simulator, _ = _served_model
    simulator.faults, simulator.script, simulator.requests = Faults(), None, []
    simulator.received = simulator.served = simulator.peak_in_flight = 0
    yield simulator
    simulator.release()


@pytest.fixture(scope="session")
def model_url(_served_model):
    return _served_model[1]


@pytest.fixture(scope="session")
def ledger_source(ledger):
    return {"ledger": {"kind": "sql", "url": f"sqlite:///{ledger}", "organisations": ORGANISATIONS}}


@pytest.fixture(scope="session")
def _shared_service(tmp_path_factory, model_url, ledger_source):
    with running_service(tmp_path_factory.mktemp("data"), model_url, sources=ledger_source) as service:
        yield service


@pytest.fixture
def service(_shared_service):
    """One service for most tests, since starting one takes longer than a test. Changed settings are put back."""
    settings = dict(_shared_service.settings)
    yield _shared_service
    _shared_service.settings.update(settings)
    for added in set(_shared_service.settings) - set(settings):
        del _shared_service.settings[added]


@pytest.fixture
def api(http, service, model):
    """A caller who may do everything, in an organisation of this test's own, with the source `ledger`."""
    api = Api(http, service.url, org=next(_organisations))
    yield api

    def active():
        return api.get("/v1/tests", status=["queued", "running", "stopping"])["items"]

    for test in active():
        api.request("POST", f"/v1/tests/{test['id']}/stop")
    model.faults, model.script = Faults(), None
    model.release()
    wait_until(lambda: not active())


@pytest.fixture
def start_service(http, tmp_path_factory, model, model_url, ledger_source):
    """For settings that are read once: `api = start_service(max_model_calls=2)`, with `api.service`."""
    with ExitStack() as stack:

        def start(**settings):
            settings = {"sources": ledger_source, **settings}
            service = stack.enter_context(running_service(tmp_path_factory.mktemp("data"), model_url, **settings))
            api = Api(http, service.url, org=ORGANISATIONS[0])
            api.service = service
            return api

        yield start
        model.release()
