"""The stages that only a probe's workspace has: from its campaigns to the table and the report."""

import pyarrow.parquet as pq

from cloudhabit.core.pages.page import write_page
from cloudhabit.core.tables.parquet import read_groups
from cloudhabit.ml.paths import RESULTS, workspace_root
from cloudhabit.mlops.params import read_params
from cloudhabit.mlops.references import open_model
from cloudhabit.particles.columns import EXTRACTED
from cloudhabit.particles.instrument import CAMPAIGNS, FRAMES, HABIT
from cloudhabit.particles.rows import RowSettings
from cloudhabit.particles.runs.campaigns import tabulate_campaigns, workspace_flight
from cloudhabit.particles.training.settings import ProbeSettings

PARTICLES = RESULTS / "particles.parquet"
CHUNK_ROWS = 2**17


def extract() -> None:
    """Cut out, time and measure every frame of the campaigns."""
    tabulate_campaigns("extract", RowSettings(pixel_size_um=_settings().extract.pixel_size_um), FRAMES)


def validate() -> None:
    """Run the checkpoint `frames` on the extracted frames."""
    from cloudhabit.mlops.validation.checkpoints import Checkpoints
    from cloudhabit.mlops.validation.checks import validate_frames

    chunks = (table.to_pandas() for table in read_groups(FRAMES, rows=CHUNK_ROWS))
    columns = [column.name for column in EXTRACTED]
    validate_frames(Checkpoints(workspace_root()), chunks, columns, RESULTS / "frames-check.html")


def classify() -> None:
    """Write the particle table with the champion, joined to the aircraft's state."""
    settings = _settings()
    row_settings = RowSettings(open_model(HABIT.paths.champion), settings.extract.pixel_size_um)
    tabulate_campaigns("classify", row_settings, PARTICLES, workspace_flight(settings.flight))


def report() -> None:
    """Draw the campaigns' figures."""
    from cloudhabit.particles.report.report import write_report

    if pq.read_metadata(PARTICLES).num_rows:
        write_report(PARTICLES, RESULTS / "report.html")
    else:  # a workspace may hold labelled pictures alone
        write_page(
            RESULTS / "report.html", "core/pages/page.html", title=f"There are no frames in {CAMPAIGNS}"
        )


def _settings() -> ProbeSettings:
    return read_params(HABIT.key).own
