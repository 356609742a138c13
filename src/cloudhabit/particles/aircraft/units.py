"""Units as aircraft files spell them."""

import re
from dataclasses import dataclass

from cloudhabit.particles.aircraft.records import squashed


@dataclass(frozen=True)
class Unit:
    spellings: str  # a pattern for the `squashed` unit
    symbol: str  # as UDUNITS spells it
    base: str = ""  # the symbol that it converts to
    factor: float = 1
    offset: float = 0


DEGREES = "(?:decimal)?(?:deg|degs|degree|degrees)?"
PER_SECOND = "(?:p|per)?(?:s|sec|second)1?"
PER_VOLUME = "(?:n|no|number|per|1)?"
UNITS = (
    Unit(f"(?:{DEGREES}|o)(?:c|cel[sc]ius|centigrade)", "degC", "degC"),
    Unit(f"{DEGREES}(?:k|kelvins?)", "K", "degC", 1, -273.15),
    Unit(f"{DEGREES}(?:f|fahrenheit)", "degF", "degC", 5 / 9, -32 * 5 / 9),
    Unit("(?:m|meters?|metres?)(?:a?msl|asl)?", "m", "m"),
    Unit("km|kilometers?|kilometres?", "km", "m", 1000),
    Unit("(?:ft|feet|foot)(?:a?msl|asl)?", "ft", "m", 0.3048),
    Unit("kft|kilofeet", "1000 ft", "m", 304.8),
    Unit(f"(?:m|meters?|metres?){PER_SECOND}", "m s-1", "m s-1"),
    Unit("kts?|kn|knots?", "knot", "m s-1", 1852 / 3600),
    Unit("kmp?hr?1?|kph", "km h-1", "m s-1", 1 / 3.6),
    Unit("mph", "mile h-1", "m s-1", 0.44704),
    Unit(f"(?:ft|feet){PER_SECOND}", "ft s-1", "m s-1", 0.3048),
    Unit("hpa|hectopascals?|mb|mbar|millibars?", "hPa", "hPa"),
    Unit("pa|pascals?", "Pa", "hPa", 0.01),
    Unit("kpa", "kPa", "hPa", 10),
    Unit("torr|mmhg", "torr", "hPa", 1013.25 / 760),
    Unit("inhg", "inHg", "hPa", 33.8639),
    Unit("(?:decimal)?deg(?:ree)?s?(?:n|north|e|east|0360|180|90)?|n|e", "degree", "degree"),
    Unit("deg(?:ree)?s?(?:w|west|south)", "degree", "degree", -1),
    Unit("rad|radians?", "radian", "degree", 57.29577951308232),
    Unit("percent|pct", "percent"),
    Unit("gm3", "g m-3"),
    Unit("gkg1?", "g kg-1"),
    Unit(f"{PER_VOLUME}(?:cm3|cc)", "cm-3"),
    Unit("um|microns?|micrometers?", "um"),
    Unit("ppm[vw]?", "1e-6"),
    Unit("ppb[vw]?", "1e-9"),
    Unit("hz", "Hz"),
)
SIGNS = str.maketrans({"°": "deg", "º": "deg", "℃": "degC", "%": "percent", "µ": "u", "μ": "u", "³": "3"})


def unit_named(text: str) -> Unit | None:
    spelling = squashed(text.translate(SIGNS))
    return next((unit for unit in UNITS if re.fullmatch(unit.spellings, spelling)), None)


def split_suffix(name: str) -> tuple[str, str]:
    """The stem and the unit of a name such as `tas_m_s`; the unit is empty if it ends in none."""
    for separator in re.finditer(r"[_\s]+", name):
        if unit_named(name[separator.end() :]):
            return name[: separator.start()], name[separator.end() :]
    return name, ""
