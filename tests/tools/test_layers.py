# SPDX-License-Identifier: GPL-2.0-only
"""The lint that keeps includes from going up the layers."""

import subprocess
import sys

import pytest
from support import ROOT

UP, PRIVATE = "in a later layer", "private to its command"


@pytest.mark.parametrize(
    ("source", "line", "header", "error"),
    [
        ("src/rules/a.c", '#include "record/b.h"', "src/record/b.h", None),
        ("src/record/a.c", '#include "rules/napi/b.h"', "src/rules/napi/b.h", UP),
        ("src/record/a.h", "#include <host/b.h>", "src/host/b.h", UP),
        ("src/record/a.c", '# include "../host/b.h"', "src/host/b.h", UP),
        ("src/record/a.c", '#include "src/host/b.h"', "src/host/b.h", UP),
        ("bpf/a.h", '#include "src/util/b.h"', "src/util/b.h", UP),
        ("src/commands/top/a.c", '#include "b.h"', "src/b.h", UP),
        ("src/commands/top/a.c", '#include "commands/b.h"', "src/commands/b.h", None),
        ("src/commands/top/a.c", '#include "commands/top/b.h"', "src/commands/top/b.h", None),
        ("src/commands/top/a.c", '#include "commands/tune/b.h"', "src/commands/tune/b.h", PRIVATE),
        ("src/commands/a.c", '#include "tune/b.h"', "src/commands/tune/b.h", PRIVATE),
        ("src/extra/a.c", "", "src/util/b.h", "not one of the layers"),
    ],
)
def test_an_include(tmp_path, source, line, header, error):
    for name, text in (source, line), (header, ""):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text + "\n")
    command = [sys.executable, ROOT / "tools/lint/layers.py", source]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == bool(error), done.stderr
    assert not error or (done.stderr.startswith(source) and error in done.stderr)
