# SPDX-License-Identifier: GPL-2.0-only
import os
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
# Test the programs that `make sanitized-programs` builds, under ASan and UBSan.
SANITIZED = bool(os.environ.get("SLOWPATH_SANITIZED"))
BUILD = ROOT / ("build/sanitized" if SANITIZED else "build")
