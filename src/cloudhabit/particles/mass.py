"""Laws for an ice particle's mass."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

ICE_KG_M3, WATER_KG_M3 = 910, 1000


@dataclass(frozen=True)
class MassLaw:
    source: str
    formula: str
    uncapped_kg: Callable[[np.ndarray, np.ndarray], np.ndarray]  # from D in m, and the area in m²

    @property
    def description(self) -> str:
        return f"{self.source}: {self.formula}, at most a solid sphere's"

    def mass_kg(self, d_max_um: np.ndarray, area_um2: np.ndarray) -> np.ndarray:
        masses = self.uncapped_kg(d_max_um * 1e-6, area_um2 * 1e-12)
        return np.minimum(masses, sphere_kg(d_max_um, ICE_KG_M3))


def sphere_kg(diameter_um: np.ndarray, density_kg_m3: float) -> np.ndarray:
    return density_kg_m3 * np.pi / 6 * (diameter_um * 1e-6) ** 3


LAWS = {
    "brown-francis": MassLaw(
        "Brown and Francis (1995) in the form of Hogan et al. (2012)",
        "0.0121 D^1.9 (kg, m)",
        lambda d_max, _: 0.0121 * d_max**1.9,
    ),
    "baker-lawson": MassLaw(
        "Baker and Lawson (2006)",
        "0.115 A^1.218 (mg, mm2)",
        lambda _, area: 0.115e-6 * (area * 1e6) ** 1.218,
    ),
}
DEFAULT_LAW = LAWS["brown-francis"]
