"""One of everything that a route can name, each made through the API when it is first asked for."""

from functools import cached_property

from skilltrial.simulator import say
from tests.support.api import task
from tests.support.evaluations import criterion
from tests.support.mind_client import MindClient
from tests.support.scripts import LOAD, acting, error, refusing
from tests.support.sessions import captured, jsonl, upload
from tests.support.triggers import questions

CORPUS = jsonl({"id": "case-1", "request": "Close March."}, {"id": "case-2", "request": "Close April."})
QUESTIONS = questions(["Close March", "Report revenue"], ["Book a flight", "Tell a joke"])
SPEC = {"criteria": [criterion("unmet", met=False)]}


class World:
    """A path's `{name}` is filled from the attribute of that name."""

    revision = other = 1

    def __init__(self, api, model):
        self.api, self.model = api, model

    @cached_property
    def mind(self):
        return self.api.mind()

    @cached_property
    def other_mind(self):
        return self.api.mind()

    @cached_property
    def skill(self):
        return self.api.skill(self.mind, task())

    @cached_property
    def published_skill(self):
        return self.api.post(f"/v1/skills/{self.skill}/publish", {"revision": 1})["id"]

    @cached_property
    def shared_skill(self):
        return self.api.put(f"/v1/skills/{self.published_skill}/shares/{self.other_mind}")["id"]

    @cached_property
    def proven_skill(self):
        return self._scripted(acting(LOAD, say("done")))["skill_id"]

    @cached_property
    def skill_with_spec(self):
        self.api.put(f"/v1/skills/{self.skill}/eval-spec", SPEC)
        return self.skill

    @cached_property
    def organisation_skill(self):
        skill = {"name": "house-style", "description": "Write well.", "body": "", "applies_to": [self.mind]}
        return self.api.post("/v1/organisation-skills", skill)["id"]

    @cached_property
    def built_in_skill(self):
        return self.api.post("/v1/built-in-skills", {"name": "charts", "description": "Draw.", "body": ""})["id"]

    @cached_property
    def task(self):
        return self.api.get(f"/v1/skills/{self.skill}/tasks")["items"][0]["id"]

    @cached_property
    def estimate(self):
        return self.api.estimate(self.mind, self.skill)["id"]

    @cached_property
    def test(self):
        return self.api.run(self.mind, self.skill)["id"]

    @cached_property
    def run(self):
        return self.api.runs(self.test)[0]["id"]

    @cached_property
    def active_test(self):
        self.model.hold()
        return self.api.start(self.mind, self.skill)

    @cached_property
    def stopped_test(self):
        self.model.faults.out_of_quota = True
        return self.api.run(self.mind, self.skill)["id"]

    @cached_property
    def ungraded_test(self):
        return self._scripted(refusing(error(400, code="content_filter")))["id"]

    @cached_property
    def trigger_test(self):
        return self.api.run(self.mind, self.skill, "trigger", questions=QUESTIONS)["id"]

    @cached_property
    def failed_evaluation(self):
        return self.api.run(self.mind, self.skill_with_spec, "evaluation")["id"]

    @cached_property
    def proposal(self):
        return self.api.post(f"/v1/tests/{self.failed_evaluation}/proposals")["id"]

    @cached_property
    def approval(self):
        return MindClient(self.api, self.mind).request(self.skill).rpartition("/")[2]

    @cached_property
    def session(self):
        upload(self.api, self.mind, captured("session-1")).raise_for_status()
        return "session-1"

    @cached_property
    def skill_with_sessions(self):
        return self.session and self.skill

    @cached_property
    def corpus(self):
        return self.api.post(f"/v1/skills/{self.skill}/corpora", content=CORPUS)["id"]

    @cached_property
    def case(self):
        self.api.put(f"/v1/corpora/{self.corpus}/labels/case-1", {"expect_skill": True})
        return "case-1"

    def _scripted(self, script):
        self.model.script = script
        return self.api.run(self.mind, self.skill)
