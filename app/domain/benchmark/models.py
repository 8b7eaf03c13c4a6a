"""A benchmark on several models: the same arms on each, and each later model against the first."""

from collections.abc import Sequence
from dataclasses import replace

from app.domain.benchmark.arms import Design, Pair, arm_id
from app.domain.benchmark.comparison import compare, pair_up
from app.domain.benchmark.plan import BenchmarkInputs
from app.domain.benchmark.result import BenchmarkResult, Reason
from app.domain.benchmark.scores import RunScore
from app.domain.benchmark.tally import group_runs


def on_models(design: Design, models: Sequence[str] | None) -> Design:
    if not models:
        return design
    arms = [arm.model_copy(update={"id": arm_id(arm.id, m), "model": m}) for m in models for arm in design.arms]
    pairs = [Pair(tested=arm_id(p.tested, m), baseline=arm_id(p.baseline, m)) for m in models for p in design.pairs]
    first, *later = (arm_id(design.tested.id, model) for model in models)
    return Design(arms=arms, pairs=[*pairs, *(Pair(tested=other, baseline=first) for other in later)])


def of_model(inputs: BenchmarkInputs, runs: Sequence[RunScore], model: str) -> tuple[BenchmarkInputs, list[RunScore]]:
    """One model's share, as a plain benchmark would have it."""
    own = {arm.id: arm.model_copy(update={"id": arm.version}) for arm in inputs.design.arms if arm.model == model}
    tested, *baselines = own.values()
    renamed = [replace(run, version=own[run.version].id) for run in runs if run.version in own]
    return inputs.model_copy(update={"design": Design.against(tested, baselines)}), renamed


def across_models(inputs: BenchmarkInputs, runs: Sequence[RunScore], found: list[BenchmarkResult]) -> BenchmarkResult:
    """`found` has each model's own result. The whole passes only if each of them does."""
    design = inputs.design
    results = [each.model_copy(update={"model": model}) for model, each in zip(design.models, found, strict=True)]
    table = group_runs(inputs.tasks, inputs.skill_name, design, runs)
    between = [pairing for pairing in pair_up(table, design) if pairing.arm.model != pairing.against.model]
    reasons: dict[Reason, list[str]] = {}
    for each in results:
        for reason, sentence in zip(each.reasons, each.explanations, strict=True):
            reasons.setdefault(reason, []).append(each.on_its_model(sentence))
    whole = {
        "verdict": "failed" if reasons else results[0].verdict,
        "reasons": list(reasons),
        "explanations": [" ".join(sentences) for sentences in reasons.values()],
        "doubts": [
            d.model_copy(update={"detail": each.on_its_model(d.detail)}) for each in results for d in each.doubts
        ],
        "models": results,
        "model_comparisons": [compare(table, pairing) for pairing in between],
    }
    return results[0].model_copy(update=whole)
