from tests.support.experiments import add_skill, reciting, task_on


def test_a_suite_on_two_models_and_an_ablation_start_from_forms(api, model, person):
    model.script = reciting
    mind = api.mind()
    skill = add_skill(api, mind, "taxes", task_on("taxes"), body="## Rule\nSay done.\n## Echo\nSay so when done.\n")

    person.page.goto(f"/minds/{mind}/tests")
    person.press("Test all the skills")
    person.fill(Models="old\n new\n")
    person.start("Run a suite")
    person.sees("Clearly worse on new than on old: none.")
    person.press("taxes")
    person.open("1. About taxes")
    person.sees("Tested, on new")

    person.page.goto(f"/minds/{mind}/skills/{skill}/tasks")
    person.press("Only some sections")
    person.fill(Sections="Echo")
    person.start("Run an ablation")
    person.sees("Say so when done.")
    person.open("Propose an improvement")
    person.sees("Leaving out “Echo”")


def test_a_benchmark_can_be_told_to_run_only_what_failed_and_to_reuse_its_baseline(api, model, person):
    model.script = reciting
    mind = api.mind()
    skill = add_skill(api, mind, "taxes", task_on("taxes"), task_on("travel"))
    api.run(mind, skill)
    person.page.goto(f"/minds/{mind}/skills/{skill}/tasks")
    for label in ("Reuse the baseline’s runs", "Run only the tasks that failed"):
        person.page.get_by_label(label).check()
    person.press("Run a benchmark")
    person.sees("1 of 2 tasks (2) × 2 versions (tested, without) × 3 repeats, reusing 3 earlier baseline runs")
