"""The standard columns, and how to know them among a file's variables."""

import re
from dataclasses import dataclass

import numpy as np

from cloudhabit.core.tables.columns import NUMBER, Column
from cloudhabit.errors import InputError
from cloudhabit.particles.aircraft.records import Variable, squashed
from cloudhabit.particles.aircraft.units import Unit, split_suffix, unit_named


@dataclass(frozen=True)
class Quantity:
    column: Column
    base: str  # the `Unit.base` that it is measured in
    names: tuple[str, ...]  # patterns for a whole `squashed` name, the surest first
    same_aircraft: float  # two instruments on one aircraft differ by less


ALT, TEMP, PRESS = "alt(itude)?", "temp(erature)?", "pr(es|ess|essure)?"
GPS = "(gps|gnss|ins|irs|pos|geometric|wgs84|hae|msl)+"
QUANTITIES = (
    Quantity(
        Column("air_temperature_c", NUMBER, "degC", "the static air temperature", -95, 60),
        "degC",
        (
            f"(static|stat|ambient|amb|outside|air)+{TEMP}|{TEMP}(static|ambient|air)+",
            "t(stat|static|amb|air)|sat|oat|atx",
            f"{TEMP}|t",
        ),
        5,
    ),
    Quantity(
        Column(
            "pressure_altitude_m",
            NUMBER,
            "m",
            "the altitude of this pressure in the standard atmosphere",
            -900,
            30_000,
        ),
        "m",
        (f"({PRESS}|p|baro|barometric){ALT}f?|{ALT}({PRESS}|p|baro)",),
        500,
    ),
    Quantity(
        Column(
            "gps_altitude_m", NUMBER, "m", "the altitude by satellite or inertial navigation", -500, 30_000
        ),
        "m",
        (f"{GPS}({ALT}|height)|{ALT}{GPS}|gg?alt",),
        500,
    ),
    Quantity(
        Column("latitude_deg", NUMBER, "degrees_north", "the aircraft's latitude", -90, 90),
        "degree",
        (f"({GPS}|gg?)?lat(itude)?({GPS}|c)?",),
        0.1,
    ),
    Quantity(
        Column("longitude_deg", NUMBER, "degrees_east", "the aircraft's longitude", -180, 180),
        "degree",
        (f"({GPS}|gg?)?lon(g|gitude)?({GPS}|c)?",),
        0.1,
    ),
    Quantity(
        Column("true_airspeed_m_s", NUMBER, "m s-1", "the true airspeed", 0, 400),
        "m s-1",
        ("trueairsp(ee)?d|tasx?",),
        30,
    ),
    Quantity(
        Column("air_pressure_hpa", NUMBER, "hPa", "the static air pressure", 10, 1100),
        "hPa",
        (
            f"(static|stat|ambient|amb|air)+{PRESS}|{PRESS}(static|ambient)|p(stat|static|amb|s)|psxc",
            f"{PRESS}|p",
        ),
        50,
    ),
)
STATE_COLUMNS = tuple(quantity.column for quantity in QUANTITIES)
# These mark another quantity. A vague name such as `Temp` has its whole description searched for them.
SOMETHING_ELSE = re.compile(
    "total|potential|dew|frost|recovery|virtual|cabin|surface|dynamic|pitot|vapou?r|radar|uncertain|deviation"
)
# Where a description turns from what the variable is to how it was got.
REMARK = re.compile(r"[(\[{,;]|\b(from|based|derived|corrected|calculated|computed|measured)\b|_insitu", re.I)


def find(quantity: Quantity, variables: list[Variable]) -> tuple[Variable, np.ndarray] | None:
    """The variable that holds `quantity`, and its values in the column's unit."""
    candidates = [variable for pattern in quantity.names for variable in variables if _is(variable, pattern)]
    for variable in candidates:
        unit = _unit(variable, quantity)
        if unit and unit.base == quantity.base:
            check_single(variable, variables)
            return variable, _converted(variable, unit, quantity.column)
    # A known unit of another kind shows that the name misled; an unknown one needs the user.
    for variable in candidates:
        if not _unit(variable, quantity):
            stated = f"the unknown unit '{variable.unit}'" if variable.unit else "no unit"
            raise InputError(
                f"'{variable.name}' has {stated}; state it, as in '{variable.name} [{quantity.base}]'"
            )
    return None


def check_single(variable: Variable, variables: list[Variable]) -> None:
    if (
        sum((other.name, other.description) == (variable.name, variable.description) for other in variables)
        > 1
    ):
        raise InputError(f"two variables are named '{variable.name}'; rename or delete one")


def _is(variable: Variable, pattern: str) -> bool:
    subject = squashed(REMARK.split(variable.description)[0])
    vague = re.fullmatch(f"{TEMP}|t|{PRESS}|p", squashed(variable.name)) and "static" not in subject
    if SOMETHING_ELSE.search(squashed(variable.name + (variable.description if vague else subject))):
        return False
    names = (squashed(variable.name), squashed(split_suffix(variable.name)[0]), subject)
    return any(re.fullmatch(f"(met|platform|aircraft)*({pattern})", name) for name in names)


def _unit(variable: Variable, quantity: Quantity) -> Unit | None:
    implied = "degree" if quantity.base == "degree" else ""
    return unit_named(variable.unit or split_suffix(variable.name)[1] or implied)


def _converted(variable: Variable, unit: Unit, column: Column) -> np.ndarray:
    """Impossible values become NaN: they are codes for missing data that the file did not declare."""
    raw = variable.read()
    values = raw * unit.factor + unit.offset
    if column.name == "longitude_deg":
        values = np.where((values > 180) & (values <= 360), values - 360, values)
    possible = (values >= column.low) & (values <= column.high)
    # A code is one value over and over; a wrong unit makes most of the distinct values impossible.
    impossible = np.unique(raw[np.isfinite(raw) & ~possible])
    if len(impossible) > len(np.unique(raw[possible])):
        raise InputError(
            f"'{variable.name}' holds values such as {impossible[0]:g}, which cannot be {column.meaning} "
            f"in {unit.symbol}; correct its unit, or blank the values"
        )
    return np.where(possible, values, np.nan)
