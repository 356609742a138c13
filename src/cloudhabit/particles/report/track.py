"""Where the frames were taken."""

import numpy as np
from matplotlib.ticker import FuncFormatter, MaxNLocator

from cloudhabit.core.figures import INK, canvas, tidy
from cloudhabit.particles.report.chart import Chart
from cloudhabit.particles.report.views import View
from cloudhabit.particles.statistics.census import Census

MAX_POINTS = 5000
MIN_SPAN_DEG = 0.2
HEIGHT_IN = 4.5
ABOUT = "Where the aircraft was when the probe took frames, counted or not. Legs without frames do not show."
SHADES = {
    "air_temperature_c": "Temperature (°C)",
    "pressure_altitude_m": "Pressure altitude (m)",
    "gps_altitude_m": "GPS altitude (m)",
}


def track_chart(view: View, census: Census) -> Chart | None:
    placed = view.frames[["time", "campaign", "longitude_deg", "latitude_deg", *SHADES]]
    placed = placed.dropna(subset=["longitude_deg", "latitude_deg"])
    if placed.empty:
        return None
    points = placed.drop_duplicates(["longitude_deg", "latitude_deg"]).sort_values("time", kind="stable")
    points = points.iloc[:: -(-len(points) // MAX_POINTS)]
    east, north = unwrapped(points["longitude_deg"].to_numpy()), points["latitude_deg"].to_numpy()
    notes = [ABOUT, *census.selection.notes]
    heading = (
        f"{view.scope(sorted(points['campaign'].unique()))}: {len(points):,} of the aircraft's positions"
    )
    figure, body = canvas(HEIGHT_IN, heading, notes)
    axes = body.add_axes((0.15, 0.12, 0.67, 0.85))
    tidy(axes)
    dense = len(points) > 200
    size = 6 if dense else 30
    axes.scatter(east, north, size, INK, linewidths=0.6, rasterized=dense)
    if shade := next((name for name in SHADES if points[name].notna().any()), None):
        dots = axes.scatter(east, north, size, points[shade], cmap="viridis", linewidths=0, rasterized=dense)
        bar = body.colorbar(dots, body.add_axes((0.84, 0.12, 0.025, 0.85)), format="{x:g}")
        bar.ax.tick_params(labelsize=8)
        bar.set_label(SHADES[shade], size=9)
    axes.update_datalim(
        [(east.mean() + way, north.mean() + way) for way in (-MIN_SPAN_DEG / 2, MIN_SPAN_DEG / 2)]
    )
    axes.set_aspect(1 / max(np.cos(np.radians(north.mean())), 0.1), adjustable="datalim")
    axes.xaxis.set_major_locator(MaxNLocator(5))
    axes.xaxis.set_major_formatter(FuncFormatter(lambda x, _: f"{(x + 180) % 360 - 180:g}".replace("-", "−")))
    axes.set_xlabel("Longitude (°E)", size=9.5)
    axes.set_ylabel("Latitude (°N)", size=9.5)
    return Chart("flight_track", "Flight track", notes, figure)


def unwrapped(longitudes: np.ndarray) -> np.ndarray:
    """Keeps a track across the date line in one piece."""
    return longitudes % 360 if np.ptp(longitudes % 360) < np.ptp(longitudes) - 1 else longitudes
