"""The probes that this release reads."""

from collections.abc import Mapping
from typing import Any

from cloudhabit.errors import InputError
from cloudhabit.particles.probes.cpi.probe import CPI
from cloudhabit.particles.probes.probe import Probe

PROBES = {probe.name: probe for probe in (CPI,)}
DEFAULT_PROBE = CPI


def probe_of(provenance: Mapping[str, Any]) -> Probe:
    """The probe that a table's provenance names, or else the default."""
    if (name := provenance.get("probe", DEFAULT_PROBE.name)) not in PROBES:
        raise InputError(f"The table's probe, '{name}', is unknown to this release; upgrade cloudhabit")
    return PROBES[name]
