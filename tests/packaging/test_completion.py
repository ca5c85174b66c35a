# SPDX-License-Identifier: GPL-2.0-only
"""Press Tab in a real shell, on a terminal, and read the line that results."""

import os
import pty
import re
import select
import shlex
import subprocess

import pytest
from support.kernels import one_kernel
from support.records import slowpath

# Ctrl-T shows the line and clears it. Each shell finds the installed script by itself.
SHELLS = {
    "bash": (
        ["bash", "--norc", "--noprofile", "-i"],
        """. /usr/share/bash-completion/bash_completion
        show() { printf '<%s>%s<%s>' line "$READLINE_LINE" end; READLINE_LINE=; }
        bind -x '"\\C-t": show'""",
    ),
    "zsh": (
        ["zsh", "-f", "-i"],
        """fpath=($XDG_DATA_DIRS/zsh/site-functions $fpath)
        autoload -U compinit; compinit -u -D
        show() { printf '<%s>%s<%s>' line "$BUFFER" end; BUFFER=; }
        zle -N show; bindkey -e; bindkey '^T' show""",
    ),
}


class Shell:
    def __init__(self, terminal):
        self.terminal = terminal

    def expect(self, pattern):
        self.screen = ""
        while not (found := re.search(pattern, self.screen, re.S)):
            assert select.select([self.terminal], [], [], 60)[0], self.screen
            self.screen += os.read(self.terminal, 65536).decode(errors="replace")
        return found

    def type(self, keys):
        os.write(self.terminal, keys.encode() + b"\x14")
        return self.expect("<line>(.*)<end>")[1]


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    path = tmp_path_factory.mktemp("home")
    (path / "before the change.jsonl").touch()
    (path / "copy").mkdir()
    (path / "copy.tar").touch()
    return path


@pytest.fixture(
    scope="module", params=[pytest.param(name, marks=pytest.mark.unsanitized) for name in SHELLS]
)
def shell(request, prefix, home):
    command, setup = SHELLS[request.param]
    (home / ".setup").write_text(f"{setup}\nPS1='<ready>'\n")
    environment = {
        "PATH": f"{prefix}/bin:/usr/bin:/bin",
        "XDG_DATA_DIRS": f"{prefix}/share",
        "HOME": str(home),
        "INPUTRC": "/dev/null",
        "TERM": "xterm",
        "LANG": "C.UTF-8",
    }
    terminal, other_end = pty.openpty()
    streams = dict.fromkeys(("stdin", "stdout", "stderr"), other_end)
    with subprocess.Popen(["setsid", "-c", *command], cwd=home, env=environment, **streams) as job:
        try:
            os.write(terminal, b". ./.setup\n")
            started = Shell(terminal)
            started.expect("<ready>")
            yield started
        finally:
            job.kill()
            os.close(terminal)
            os.close(other_end)


@pytest.mark.parametrize(
    ("typed", "completed"),
    [
        ("ver", "verify"),
        ("--v", "--version"),
        ("help doc", "help doctor"),
        ("check --dur", "check --duration"),
        ("bench --dur", "bench --dur"),
        ("trace --comm --probe --fol", "trace --comm --probe --folded"),
        ("trace --probe ti", "trace --probe timens"),
        ("trace --probe vdso,na", "trace --probe vdso,napi"),
        ("trace --probe=vdso,st", "trace --probe=vdso,stamps"),
        ("trace --attach tr", "trace --attach tracepoint"),
        ("top --sort=ra", "top --sort=rate"),
        ("report --format pe", "report --format perfetto"),
        ("tune --mode su", "tune --mode suspend"),
        ("trace --duration be", "trace --duration be"),
        ("check --input be", r"check --input before\ the\ change.jsonl"),
        ("check --input=be", r"check --input=before\ the\ change.jsonl"),
        ("trace -o be", r"trace -o before\ the\ change.jsonl"),
        ("diff copy.tar be", r"diff copy.tar before\ the\ change.jsonl"),
        ("doctor --root co", "doctor --root copy/"),
        ("check --probe=vdso -- sha256s", "check --probe=vdso -- sha256sum"),
        ("check -- slowpath ben", "check -- slowpath bench"),
    ],
)
def test_tab_completes(shell, typed, completed):
    assert shell.type(f"slowpath {typed}\t").rstrip() == f"slowpath {completed}"


def test_tab_finds_an_interface(shell):
    # A word that is complete gets a space after it.
    assert shell.type("slowpath trace --interface lo\tx") == "slowpath trace --interface lo x"


@pytest.fixture
def process(tmp_path):
    """Its name would run a command, in a shell that expanded it."""
    name = "Zq:$(>ran) 'x\\"
    (tmp_path / name).symlink_to("/bin/cat")
    with subprocess.Popen([tmp_path / name], stdin=subprocess.PIPE) as job:
        yield job.pid, name


def test_a_process_s_name_is_completed_as_text(shell, process, home):
    for typed in ("Zq", "Zq:"):
        line = shell.type(f"slowpath trace --comm {typed}\t")
        assert shlex.split(line) == ["slowpath", "trace", "--comm", process[1]]
        assert "\\$\\(" in line and not (home / "ran").exists()


def test_processes_are_offered_by_id_with_their_names(process):
    answer = slowpath("--complete", "trace", "--pid", "1,").stdout.split("\n")
    assert answer[0] == "words 2" and "{}\t{}".format(*process) in answer


@one_kernel
def test_cgroups_are_offered_a_level_at_a_time(guest):
    guest.afterwards("rmdir /sys/fs/cgroup/offered/{$'\\e[2J',inner,}")
    guest.run("mkdir -p /sys/fs/cgroup/offered/{$'\\e[2J',inner}")
    for parent in ("/offered/", "offered/", "/sys/fs/cgroup/offered/"):
        answer = guest.run(f"slowpath --complete trace --cgroup {parent}i").stdout
        assert answer == f"words {len(parent)}\ninner/\t\n"


def test_every_option_of_every_command_is_offered(helps):
    for name, text in helps.items():
        options = text.split("\nOptions:\n")[1].split("\n\n")[0]
        offered = slowpath("--complete", name, "--").stdout
        assert re.findall(r"^--\S+", offered, re.M) == re.findall(r"^.{6}(--\S+)", options, re.M)
