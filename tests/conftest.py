# SPDX-License-Identifier: GPL-2.0-only
"""Which tests run on which kernels, the fixtures that all folders share, and the last line."""

import contextlib
import inspect
import json
import os
from pathlib import Path

import pytest
from support import SANITIZED, kernels, machines, tally
from support.kernels import KERNELS, NATIVE, PATCHED
from support.records import made_up, replay

# Each test's outcome, and the seconds that it took.
results = {}


def pytest_addoption(parser):
    parser.addoption("--kernels", help="comma-separated: native, names of the matrix, image paths")
    parser.addoption("--thin", action="store_true", help="leave out what only make test-all runs")
    parser.addoption("--part", choices=["host", "guests"], help="one part of a run in two")
    parser.addoption("--tally", type=Path, help="write the results here, and no last line")


def demands(node):
    """The features that a test needs, and those that its kernel must lack."""
    return [
        {feature for marker in node.iter_markers(kind) for feature in marker.args}
        for kind in ("needs", "lacks")
    ]


def pytest_generate_tests(metafunc):
    if "kernel" not in metafunc.fixturenames:
        return
    test = metafunc.definition
    if test.get_closest_marker("native_only"):
        names = [NATIVE]
    else:
        names = kernels.suitable(*demands(test))
        assert names, f"no kernel of the lab suits {test.nodeid}"
        if test.get_closest_marker("native"):
            names.append(NATIVE)
        names += filter(os.path.isfile, (metafunc.config.option.kernels or "").split(","))
    metafunc.parametrize("kernel", names)


def kernel_of(item):
    return item.callspec.params.get("kernel", "") if hasattr(item, "callspec") else ""


def suits_the_build(item):
    if not SANITIZED:
        return not item.get_closest_marker("sanitized")
    return not kernel_of(item) and not item.get_closest_marker("unsanitized")


def part_of(item):
    return "host" if kernel_of(item) in ("", NATIVE) else "guests"


def place_of(item):
    """By kernel, so that each boots once; but what waits for the patched tree's build goes last."""
    return kernel_of(item) == PATCHED or "selftests" in item.fixturenames, kernel_of(item)


def is_in_ci(item):
    markers = {marker.name for marker in item.iter_markers()}
    if kernel_of(item) not in KERNELS:
        return "thorough" not in markers or kernel_of(item) == NATIVE
    attach = item.callspec.params.get("attach")
    chosen = kernels.for_ci(kernels.suitable(*demands(item)), markers, attach)
    return "thorough" not in markers and kernel_of(item) in chosen


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(config, items):
    option = config.option

    def is_wanted(item):
        on_chosen = not option.kernels or kernel_of(item) in ("", *option.kernels.split(","))
        return on_chosen and (not option.thin or is_in_ci(item))

    # What belongs to the other build or part is counted there, so it is not left out here.
    items[:] = [i for i in items if suits_the_build(i) and option.part in (None, part_of(i))]
    config.hook.pytest_deselected(items=[item for item in items if not is_wanted(item)])
    items[:] = sorted(filter(is_wanted, items), key=place_of)


@pytest.fixture(scope="session")
def running():
    """Gives the machine with a given name, shutting down the one before it."""
    current = {}
    with contextlib.ExitStack() as stack:

        def get(name):
            if name not in current:
                stack.close()
                current.clear()
                try:
                    current[name] = stack.enter_context(machines.start(name))
                except Exception as error:
                    current[name] = error
            if isinstance(current[name], Exception):
                pytest.fail(f"{name} did not start: {current[name]}")
            return current[name]

        yield get


@pytest.fixture
def guest(request, running, kernel):
    """A machine that runs the kernel. A test that needs a boot of its own takes `kernel` alone."""
    machine = running(kernel)
    if kernel not in KERNELS:
        needed, lacked = demands(request.node)
        if wrong := [name for name in needed | lacked if machine.has(name) != (name in needed)]:
            pytest.skip(f"this kernel does not suit the test: {', '.join(wrong)}")
    yield machine
    machine.clean_up()


@pytest.fixture
def policy(tmp_path):
    """policy(*ENTRIES, rest=TEXT) writes a policy file. An entry is what follows `rule:`."""

    def write(*entries, rest=""):
        rules = "".join(f"- {{rule: {entry}}}\n" for entry in entries)
        path = tmp_path / "policy.yaml"
        path.write_text("version: 1\n" + ("rules:\n" + rules if rules else "") + rest)
        return path

    return write


@pytest.fixture
def under(policy):
    """under(ENTRIES, *RECORDS) judges made-up records under a policy of one entry or a list."""

    def judge(entries, *records, rest="", **options):
        path = policy(*([entries] if isinstance(entries, str) else entries), rest=rest)
        return replay(made_up(*records, **options), "--policy", path)

    return judge


@pytest.fixture(scope="session", autouse=True)
def sanitizer_reports(tmp_path_factory):
    """Reports go to files, since many tests expect a failure or ignore standard error."""
    directory = tmp_path_factory.mktemp("sanitizers")
    with pytest.MonkeyPatch.context() as patch:
        for name in ("ASAN_OPTIONS", "UBSAN_OPTIONS") if SANITIZED else ():
            patch.setenv(name, f"log_path={directory}/report:print_stacktrace=1")
        yield directory


@pytest.hookimpl(tryfirst=True)
def pytest_pyfunc_call(pyfuncitem):
    """A test that the emulator's own fault cut short is run again, on a fresh boot."""
    names = inspect.signature(pyfuncitem.obj).parameters
    arguments = {name: pyfuncitem.funcargs[name] for name in names}
    undo = getattr(pyfuncitem.funcargs.get("guest"), "undo", [])
    from_fixtures = list(undo)

    def attempt():
        undo[:] = from_fixtures
        pyfuncitem.obj(**arguments)

    try:
        machines.despite_the_emulator(attempt)
    finally:
        fail_on_reports(pyfuncitem.funcargs["sanitizer_reports"])
    return True


def fail_on_reports(directory):
    reports = {path: path.read_text(errors="replace") for path in directory.iterdir()}
    for path in reports:
        path.unlink()
    if reports:
        pytest.fail(f"a sanitizer reported:\n{''.join(reports.values())[:8000]}", pytrace=False)


def pytest_deselected(items):
    results.update({item.nodeid: ("left out", 0) for item in items})


def pytest_collectreport(report):
    if report.failed:
        results[report.nodeid] = ("failed", 0)


def pytest_runtest_logreport(report):
    outcome, seconds = results.get(report.nodeid, ("passed", 0))
    if outcome != "failed" and not report.passed:
        outcome = report.outcome
    results[report.nodeid] = (outcome, seconds + report.duration)


def pytest_sessionfinish(session, exitstatus):
    """The arguments of make test may choose no test of this run. tally.py sees all the runs."""
    if session.config.option.tally and exitstatus == pytest.ExitCode.NO_TESTS_COLLECTED:
        session.exitstatus = pytest.ExitCode.OK


def pytest_unconfigure(config):
    if config.option.tally:
        config.option.tally.write_text(json.dumps(results))
    elif results:
        print(tally.summary(results))
