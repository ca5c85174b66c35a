# SPDX-License-Identifier: GPL-2.0-only
"""make install, and the files that it leaves."""

import re

import pytest
from support import ROOT
from support.records import slowpath


def files_under(directory):
    return {str(path.relative_to(directory)) for path in directory.rglob("*") if path.is_file()}


pytestmark = pytest.mark.unsanitized


def test_install_stages_under_destdir_and_uninstall_takes_only_its_own(run, tmp_path, helps):
    stage = tmp_path / "a stage"
    where = [f"DESTDIR={stage}", "PREFIX=/opt/sp"]
    run("make", "-C", ROOT, "install", *where, umask=0o077)
    top = stage / "opt/sp"
    assert files_under(top) >= {
        "bin/slowpath",
        "include/slowpath/tsc.h",
        "lib/systemd/system/slowpath.service",
        "lib/systemd/system/slowpath-guard.service",
        "share/doc/slowpath/docs/install.md",
        "share/man/man5/slowpath-policy.5",
        "share/slowpath/grafana/slowpath.json",
        "share/slowpath/prometheus/slowpath.rules.yml",
        *(f"share/man/man1/slowpath-{name}.1" for name in helps),
    }
    assert files_under(top / "share/doc/slowpath/examples") == files_under(ROOT / "examples")
    assert {path.stat().st_mode & 0o777 for path in stage.rglob("*")} == {0o644, 0o755}
    assert not [path for path in files_under(top) if b"a stage" in (top / path).read_bytes()]
    unit = (top / "lib/systemd/system/slowpath.service").read_text()
    assert "ExecStart=/opt/sp/bin/slowpath serve" in unit

    (top / "share/slowpath/grafana/mine.json").touch()
    (top / "share/man/man1/other.1").touch()
    run("make", "-C", ROOT, "uninstall", *where)
    assert files_under(stage) == {
        "opt/sp/share/slowpath/grafana/mine.json",
        "opt/sp/share/man/man1/other.1",
    }
    assert not (top / "share/doc/slowpath").exists()


def test_the_installed_header_is_all_that_a_program_needs(run, prefix):
    source = "#include <slowpath/tsc.h>\nstruct slowpath_tsc calibration;\n"
    run("cc", "-Werror", "-fsyntax-only", f"-I{prefix}/include", "-xc", "-", input=source)


def words_of(text):
    return set(re.findall(r"[\w-]*\w", text.lower()))


@pytest.fixture
def rendered(run, prefix):
    def render(page):
        path = prefix / f"share/man/man{page[-1]}/{page}"
        done = run("groff", "-k", "-t", "-man", "-ww", "-Tutf8", "-P-cbou", path)
        assert done.stderr == ""
        return done.stdout

    return render


def test_each_man_page_says_all_that_the_help_does(rendered, helps):
    for name, text in helps.items():
        page = rendered(f"slowpath-{name}.1")
        assert words_of(text) - words_of(page) == {"usage"}, name
        assert re.findall(r"^[A-Z]+$", page, re.M)[:4] == [
            "NAME",
            "SYNOPSIS",
            "DESCRIPTION",
            "OPTIONS",
        ]
        assert f"slowpath-{name}(1)" in rendered("slowpath.1")


def test_the_policy_page_keeps_the_manual_s_examples_as_they_are(rendered):
    page = rendered("slowpath-policy.5")
    blocks = re.findall(r"(?<=\n\n)(?:    .*\n)+|(?<=```yaml\n)[^`]+", policy_manual())
    assert blocks and "](" not in page and "|---" not in page
    for line in "".join(blocks).splitlines():
        assert f"{line}\n" in page


def policy_manual():
    return (ROOT / "docs/policy.md").read_text()


def test_the_version_is_the_same_everywhere():
    version = re.fullmatch(r"slowpath (\d+\.\d+\.\d+)\n", slowpath("--version").stdout)[1]
    assert (ROOT / "debian/changelog").read_text().startswith(f"slowpath ({version}) ")
    assert (
        f"image: slowpath:{version}\n" in (ROOT / "packaging/kubernetes/daemonset.yaml").read_text()
    )


def test_the_package_builds_with_what_make_deps_installs():
    control = (ROOT / "debian/control").read_text()
    needed = re.findall(r"^build +(\S+)", (ROOT / "tools/packages").read_text(), re.M)
    assert set(needed) - words_of(control) == {"gcc", "libc6-dev", "make"}


def test_systemd_accepts_the_unit_and_rates_it_well(run, prefix):
    unit = prefix / "lib/systemd/system/slowpath.service"
    done = run("systemd-analyze", "verify", "--man=no", "--recursive-errors=no", unit)
    assert "slowpath" not in done.stderr
    # Exposure, out of 100. A service with no sandbox has 96.
    run("systemd-analyze", "security", "--offline=true", "--threshold=30", unit)


def test_systemd_accepts_the_guard_s_unit(run, prefix):
    unit = prefix / "lib/systemd/system/slowpath-guard.service"
    done = run("systemd-analyze", "verify", "--man=no", "--recursive-errors=no", unit)
    assert "slowpath" not in done.stderr
