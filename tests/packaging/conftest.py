# SPDX-License-Identifier: GPL-2.0-only
import os
import re
import subprocess

import pytest
from support import ROOT
from support.records import slowpath


@pytest.fixture(scope="session")
def run():
    """Runs a program that must succeed, as if no make had started the tests."""
    environment = {k: v for k, v in os.environ.items() if not re.match("MAKE|MFLAGS", k)}

    def run_program(*command, env=None, **options):
        options |= {"env": environment | (env or {}), "capture_output": True, "text": True}
        done = subprocess.run(list(map(str, command)), timeout=900, **options)
        assert done.returncode == 0, f"{command}:\n{done.stdout[-3000:]}\n{done.stderr[-3000:]}"
        return done

    return run_program


@pytest.fixture(scope="session")
def prefix(run, tmp_path_factory):
    """Where this build has been installed."""
    path = tmp_path_factory.mktemp("prefix")
    run("make", "-C", ROOT, "install", f"PREFIX={path}")
    return path


@pytest.fixture(scope="session")
def helps():
    """Each command's --help."""
    listed = slowpath("--help").stdout.split("Commands:\n")[1].split("\n\n")[0]
    return {name: slowpath(name, "--help").stdout for name in re.findall(r"^  (\w+)", listed, re.M)}
