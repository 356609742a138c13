"""The CPI's record."""

from cloudhabit.core.deferred import Deferred
from cloudhabit.models.runtime import BUNDLED
from cloudhabit.particles.probes.cpi.clock.times import continue_exposure
from cloudhabit.particles.probes.cpi.habits import COCPIT_NAMES, HABITS
from cloudhabit.particles.probes.cpi.images import PIXEL_SIZE_UM, frames_in_image
from cloudhabit.particles.probes.cpi.roi import looks_like_roi, read_roi
from cloudhabit.particles.probes.cpi.rules import habit_by_rules
from cloudhabit.particles.probes.probe import Probe, RawFormat

CPI = Probe(
    name="cpi",
    title="Cloud Particle Imager",
    pixel_size_um=PIXEL_SIZE_UM,
    dark_particles=True,
    outline_model=BUNDLED / "outline",
    read_image=frames_in_image,
    raw_formats=(RawFormat(".roi", looks_like_roi, read_roi),),
    continue_times=continue_exposure,
    classes=HABITS,
    not_ice=("fragment", "sphere"),
    drops=("sphere",),
    min_habit_px=50 / PIXEL_SIZE_UM,  # measured in docs/model-card.md
    other_names=COCPIT_NAMES,
    bundled_models=(BUNDLED / "habit-fast", BUNDLED / "habit-vgg16"),
    habit_by_rules=habit_by_rules,
    simulate=Deferred(f"{__package__}.simulation.sets:simulate_set"),
    write_demo=Deferred(f"{__package__}.simulation.sheets:write_demo"),
)
