"""Which of a task's runs goes to the gate."""

from cloudhabit.ml.data.datasets import MIN_REAL_VALIDATION
from cloudhabit.ml.training.records import TrainingRecord
from cloudhabit.mlops.params import FINE_TUNED, Params


def finished_runs(params: Params) -> dict[str, TrainingRecord]:
    """By name, those that were trained on the same data as the released network."""
    paths, names = params.task.paths, [*params.recipes, *(FINE_TUNED.values() if params.fine_tune else ())]
    records = {
        name: TrainingRecord.read(paths.run(name)) for name in names if TrainingRecord.exists(paths.run(name))
    }
    data = TrainingRecord.read(paths.run(params.release.network)).data
    return {name: record for name, record in records.items() if record.data.hash == data.hash}


def candidate_run(params: Params, role: str) -> str:
    """The fine-tuned one, unless enough real validation pictures favour one that was trained anew."""
    paths, anew = params.task.paths, params.releases[role].network
    if not params.fine_tune or not TrainingRecord.exists(paths.run(FINE_TUNED[role])):
        return anew
    rivals = [FINE_TUNED[role], anew, *[params.release.network] * (role == "network")]
    scores = {
        name: TrainingRecord.read(paths.run(name)).scores["validation"]
        for name in rivals
        if TrainingRecord.exists(paths.run(name))
    }
    own = scores[FINE_TUNED[role]]
    if own["data"] != "real" or own["count"] < MIN_REAL_VALIDATION:
        return FINE_TUNED[role]
    return max(scores, key=lambda name: scores[name]["macro_f1"])
