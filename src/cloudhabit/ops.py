"""The stage scripts in a workspace of format 1 import this first, and are told what to do."""

import sys
from pathlib import Path

if Path(sys.argv[0]).parent.name == "stages":
    sys.exit("Error: this workspace is of an earlier release. Run `cloudhabit upgrade` here.")
