"""Where a task's files lie in a workspace. `dvc.yaml` names the same paths."""

from dataclasses import dataclass
from pathlib import Path

DATA, BUILD, RESULTS = Path("data"), Path("build"), Path("results")
LEDGER = Path("splits.csv")
VERDICTS, VERSION, SUMMARY = BUILD / "verdicts.json", BUILD / "version.txt", RESULTS / "summary.md"


def workspace_root() -> Path:
    """The top of the DVC workspace. All its pipelines share the registry and the expectations there."""
    here = Path.cwd()
    return next((folder for folder in (here, *here.parents) if (folder / ".dvc").is_dir()), here)


@dataclass(frozen=True)
class TaskPaths:
    key: str  # the task's name in params.yaml, in the stages' arguments and in build/
    check_page: Path
    comparison_page: Path
    figures: Path  # the comparison's
    metrics: Path

    @classmethod
    def of(cls, key: str) -> TaskPaths:
        names = ("check.html", "comparison.html", "comparison", "metrics.json")
        return cls(key, *(RESULTS / key / name for name in names))

    @property
    def built(self) -> Path:
        return BUILD / self.key

    @property
    def dataset(self) -> Path:
        return self.built / "dataset.parquet"

    @property
    def unlabelled(self) -> Path:
        return self.built / "unlabelled.parquet"

    @property
    def foreign(self) -> Path:
        """Pictures of none of the classes, which a student learns to decline."""
        return self.built / "foreign.parquet"

    @property
    def baselines(self) -> Path:
        return self.built / "baselines.json"

    @property
    def conclusion(self) -> Path:
        return self.figures / "conclusion.txt"

    @property
    def champion(self) -> Path:
        return self.built / "champion"

    @property
    def incumbent_scores(self) -> Path:
        return self.figures / "incumbents.json"

    @property
    def incumbents(self) -> Path:
        """It holds, by role, the bundle that a candidate must beat."""
        return self.built / "incumbents"

    @property
    def starts(self) -> Path:
        """It holds, by role, the bundle that is fine-tuned."""
        return self.built / "starts"

    def run(self, name: str) -> Path:
        """Of a network, the `teacher`, a student or a fine-tuned model."""
        return self.built / "runs" / name

    def bundle(self, role: str = "network") -> Path:
        """Of the released `network`, or of the `fast` student."""
        return self.built / "bundles" / role
