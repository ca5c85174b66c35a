# SPDX-License-Identifier: GPL-2.0-only
"""The `guest` fixture: each test runs once per kernel, and each kernel boots once."""

import contextlib
import inspect
import os

import pytest
from lab import kernels
from support import machines


def pytest_addoption(parser):
    parser.addoption("--kernels", help="comma-separated: native, names of the matrix, image paths")
    parser.addoption("--thin", action="store_true", help="leave out what only make test-all runs")


def pytest_generate_tests(metafunc):
    if "guest" not in metafunc.fixturenames:
        return
    marker = metafunc.definition.get_closest_marker("kernels")
    names = list(marker.args if marker else kernels.MATRIX)
    if metafunc.definition.get_closest_marker("native"):
        names.append("native")
    if chosen := metafunc.config.getoption("--kernels"):
        # An image of the user's own takes the tests that suit any kernel, and the series'.
        suits = not marker or "patched" in names
        names = [n for n in chosen.split(",") if n in names or (suits and os.path.isfile(n))]
    metafunc.parametrize("guest", names or [None], indirect=True)


def kernel_of(item):
    return item.callspec.params.get("guest", "") if hasattr(item, "callspec") else ""


def place_of(item):
    """By kernel, so that each boots once; but what waits for the patched tree's build goes last."""
    return kernel_of(item) == "patched" or "selftests" in item.fixturenames, kernel_of(item)


def is_thorough(item):
    """Also a test that runs the same on the oldest or the newest kernel."""
    kernel = kernel_of(item)
    if any(kernel in (marker.args or [kernel]) for marker in item.iter_markers("thorough")):
        return True
    listed = item.get_closest_marker("kernels")
    others = set(listed.args if listed else kernels.MATRIX)
    if kernel == "patched":
        return item.callspec.params.get("attach") == "tracepoint" and bool(others & {"6.1", "7.x"})
    neighbour = {"6.12": "6.1", "6.18": "7.x"}.get(kernel)
    return neighbour in others and not item.get_closest_marker("every_kernel")


def pytest_collection_modifyitems(config, items):
    def is_wanted(item):
        return kernel_of(item) is not None and not (config.option.thin and is_thorough(item))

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
def guest(request, running):
    machine = running(request.param)
    yield machine
    machine.clean_up()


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

    machines.despite_the_emulator(attempt)
    return True


def pytest_unconfigure(config):
    """End with one line that counts every test."""
    reporter = config.pluginmanager.get_plugin("terminalreporter")
    if reporter and reporter.stats:
        passed, failed, errors, skipped = (
            len(reporter.stats.get(kind, [])) for kind in ("passed", "failed", "error", "skipped")
        )
        print(f"{passed} passed, {failed + errors} failed, {skipped} skipped")
