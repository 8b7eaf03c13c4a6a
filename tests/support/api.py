"""A caller of the API, with shorthands for what most tests set up."""

import itertools
import json
import time

import httpx2
import jwt

from app.domain.access import Permission

SECRET = "a key for tests only, long enough for HS256"
SKILL = {
    "name": "monthly-close",
    "title": "Monthly close",
    "description": "Close the books for a month and report revenue.",
    "body": "Count posted entries only.",
}
SAYS_DONE = {"kind": "answer_pattern", "pattern": "done"}
_numbers = itertools.count(1)


def token(**claims):
    """May do everything, unless `claims` say otherwise. A claim set to None is left out."""
    everything = {"permissions": list(Permission), "minds": ["*"], "chats_of": []}
    claims = {"sub": "ada", "org": "acme", "aud": "skilltrial", "exp": time.time() + 3600, **everything, **claims}
    return jwt.encode({name: value for name, value in claims.items() if value is not None}, SECRET)


def task(*checks, title="Close March", prompt="Close the books for March."):
    return {"title": title, "prompt": prompt, "checks": list(checks) or [SAYS_DONE]}


def problem(response, status, slug=None):
    assert response.status_code == status, response.text
    assert response.headers["content-type"] == "application/problem+json"
    body = response.json()
    assert slug is None or body["type"].endswith(f"/{slug}"), body
    return body


def wait_until(condition, seconds=30):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.01)
    return value


def read_events(lines):
    event = {}
    for line in lines:
        name, _, value = line.partition(": ")
        if name:
            event[name] = value
        elif not line and event:
            yield {"id": int(event["id"]), "event": event["event"], **json.loads(event["data"])}
            event = {}


class Api:
    """`get`, `post`, `put`, `patch` and `delete` expect success and give the JSON. `request` gives the response."""

    def __init__(self, http: httpx2.Client, url, **claims):
        self.http, self.url, self.claims = http, url, claims
        self.headers = {"Authorization": f"Bearer {token(**claims)}"}

    def acting(self, **claims):
        """The same caller with some claims changed."""
        return Api(self.http, self.url, **{**self.claims, **claims})

    def without(self, *permissions):
        return self.acting(permissions=[p for p in Permission if p not in permissions])

    def request(self, method, path, body=None, headers=None, **options):
        return self.http.request(method, self.url + path, json=body, headers=self.headers | (headers or {}), **options)

    def expect(self, method, path, body=None, **options):
        response = self.request(method, path, body, **options)
        assert response.is_success, f"{method} {path}: {response.status_code} {response.text}"
        return response.json() if response.content else None

    def get(self, path, **params):
        return self.expect("GET", path, params=params or None)

    def post(self, path, body=None, **options):
        return self.expect("POST", path, body, **options)

    def put(self, path, body=None):
        return self.expect("PUT", path, body)

    def patch(self, path, body=None):
        return self.expect("PATCH", path, body)

    def delete(self, path):
        return self.expect("DELETE", path)

    def mind(self, mind=None, **profile):
        mind = mind or f"mind-{next(_numbers)}"
        self.put(f"/v1/minds/{mind}", {"name": "Finance", "kind": "analytical", "instructions": "Help.", **profile})
        return mind

    def skill(self, mind, *tasks, **text):
        skill = self.post(f"/v1/minds/{mind}/skills", {**SKILL, **text})["id"]
        if tasks:
            self.put(f"/v1/skills/{skill}/tasks", {"tasks": list(tasks)})
        return skill

    def estimate(self, mind, skill=None, kind="benchmark", **request):
        return self.post(f"/v1/minds/{mind}/estimates", {"kind": kind, "skill_id": skill, **request})

    def try_estimate(self, mind, skill=None, kind="benchmark", **request):
        """The response, which may be a refusal."""
        return self.request("POST", f"/v1/minds/{mind}/estimates", {"kind": kind, "skill_id": skill, **request})

    def start(self, mind, skill=None, kind="benchmark", **request):
        estimate = self.estimate(mind, skill, kind, **request)
        return self.post(f"/v1/minds/{mind}/tests", {"estimate_id": estimate["id"]})["id"]

    def events(self, test, after=None):
        headers = self.headers | ({} if after is None else {"Last-Event-ID": str(after)})
        with self.http.stream("GET", f"{self.url}/v1/tests/{test}/events", headers=headers) as response:
            assert response.status_code == 200, response.read()
            yield from read_events(response.iter_lines())

    def wait(self, test):
        """The test, once it has come to rest."""
        for _ in self.events(test):
            pass
        return self.get(f"/v1/tests/{test}")

    def run(self, mind, skill=None, kind="benchmark", **request):
        return self.wait(self.start(mind, skill, kind, **request))

    def benchmark(self, *tasks, sources=(), **request):
        """A whole benchmark of a new skill in a new Mind."""
        mind = self.mind(sources=list(sources))
        return self.run(mind, self.skill(mind, *tasks), **request)

    def runs(self, test, **params):
        page = self.get(f"/v1/tests/{test}/runs", **params)
        return page["items"] + (self.runs(test, **{**params, "after": page["next"]}) if page["next"] else [])
