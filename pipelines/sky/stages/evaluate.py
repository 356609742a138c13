"""Score the genus and cover bundles on the test split, as users run them."""

from pathlib import Path

from cloudhabit.files import write_json
from cloudhabit.learning.datasets import load_dataset
from cloudhabit.models.runtime import load_model
from cloudhabit.ops.studies.params import DATA, read_pipeline
from cloudhabit.sky.genera import genus_scores
from cloudhabit.sky.training.scores import cover_scores, threshold_accuracy
from cloudhabit.sky.training.sets import masked_samples
from cloudhabit.terminal import plain_errors


def main() -> None:
    genus, cover = map(read_pipeline().study, ("genus", "cover"))
    test = load_dataset(genus.dataset).split("test")
    shares = load_model(genus.bundle).probabilities(test.images)
    scores = {"genus": {"data": test.origin} | genus_scores(test.targets, shares)}
    model, samples = load_model(cover.bundle), {each.id: each for each in masked_samples(DATA)}
    for name, rows in load_dataset(cover.dataset).rows.groupby("campaign"):
        if "test" in set(rows["split"]):
            learnt, held = (
                [samples[each] for each in rows["id"][rows["split"] == split]] for split in ("train", "test")
            )
            baseline = {"data": rows["origin"].iloc[0], "threshold": threshold_accuracy(learnt or held, held)}
            scores[f"cover_{name}"] = baseline | cover_scores(model, held)
    write_json(Path("results/metrics.json"), scores)


if __name__ == "__main__":
    with plain_errors():
        main()
