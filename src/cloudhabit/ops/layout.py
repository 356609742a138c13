"""Where things lie in a workspace. `dvc.yaml` names the same paths."""

from pathlib import Path

CAMPAIGNS = Path("data/campaigns")
LABELS = Path("data/labels")
AIRCRAFT = Path("data/aircraft")
STAGES = Path("stages")
LEDGER = Path("splits.csv")

CODE = Path("build/code")
JOURNALS = Path("build/journals")
LABELS_LOCK = Path("build/labels.lock")
FRAMES = Path("build/frames.parquet")
SIMULATED = Path("build/simulated.parquet")
FOREIGN = Path("build/foreign.parquet")
LABELLED = Path("build/labelled.parquet")
UNLABELLED = Path("build/unlabelled.parquet")
NETWORKS = Path("build/networks")
TEACHER = Path("build/teacher")
STUDENT = Path("build/student")
BASELINES = Path("build/baselines.json")
BUNDLES = Path("build/bundles")
VERDICTS = Path("build/verdicts.json")
CHAMPION = Path("build/champion")

FRAMES_CHECK = Path("results/frames-check.html")
LABELS_CHECK = Path("results/labels-check.html")
METRICS = Path("results/metrics.json")
COMPARISON = Path("results/comparison")
EXPERIMENTS = Path("results/experiments")
SUMMARY = Path("results/summary.md")
PARTICLES = Path("results/particles.parquet")
REPORT = Path("results/report.html")

ROLES = ("network", "fast")  # the two bundles that are released


def run_folders(networks: list[str]) -> dict[str, Path]:
    return {name: NETWORKS / name for name in networks} | {"teacher": TEACHER, "student": STUDENT}
