"""`conftest.py` fails any test whose programs call beyond this machine. The pages' tests do the same."""

import sys

from programs import run

ANNOUNCE = """
import sys
try:
    sys.audit("socket.connect", None, ("example.invalid", 443))
except OSError as refusal:
    print(refusal)
"""


def test_the_watch_notices_a_call(tmp_path):
    """The call is only announced, and never made."""
    assert "no connection" in run(sys.executable, "-c", ANNOUNCE, CONNECTIONS_LOG=tmp_path / "log")
    assert "example.invalid" in (tmp_path / "log").read_text()
