import shutil

import pytest

from tests.console.browsing import Person


# Not for the whole session: Playwright holds this thread's event loop, which other tests need.
@pytest.fixture(scope="package")
def browser():
    executable = shutil.which("chromium-headless-shell") or shutil.which("chromium")  # the first takes half the time
    if executable is None:
        pytest.skip("The console's browser tests need `chromium-headless-shell` or `chromium` on the PATH.")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=executable, args=["--disable-gpu"])


@pytest.fixture
def new_person(browser):
    """Signs a browser in as a caller. An error in a script, or a breach of the policy, fails the test."""
    people = []

    def sign_in(api, **options):
        context = browser.new_context(base_url=api.url, reduced_motion="reduce", **options)
        context.set_default_timeout(20_000)
        people.append(Person(context.new_page(), errors=[]))
        people[-1].sign_in(api)
        return people[-1]

    yield sign_in
    for person in people:
        person.page.context.close()
    assert [error for person in people for error in person.errors] == []


@pytest.fixture
def person(new_person, api):
    return new_person(api)
