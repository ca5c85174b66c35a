# SPDX-License-Identifier: GPL-2.0-only
"""The table of the kernels' features, and the choice of kernels that is made from it."""

import re

import lab.kernels
import pytest
from support import ROOT, kernels
from support.kernels import BASELINE, FEATURES, KERNELS, NEWEST, PATCHED, lacks, needs, smoke


def assert_the_table_is_true(guest):
    if guest.name not in KERNELS:
        pytest.skip("the table has no row for a kernel of your own")
    assert guest.detect(*FEATURES) == KERNELS[guest.name]


@smoke
def test_a_kernel_has_what_the_table_says(guest):
    assert_the_table_is_true(guest)


@lacks(BASELINE)
def test_so_has_one_that_is_too_old(guest):
    assert_the_table_is_true(guest)


def test_the_table_has_each_kernel_of_the_lab():
    assert KERNELS.keys() == {*lab.kernels.MATRIX, *lab.kernels.DEBIAN}
    assert kernels.suitable() == lab.kernels.MATRIX


@pytest.mark.parametrize("feature", FEATURES)
def test_each_feature_tells_kernels_apart(feature):
    assert {feature in has for has in KERNELS.values()} == {True, False}


def test_a_misspelt_feature_is_refused():
    with pytest.raises(AssertionError, match="not among the features"):
        needs("irq_suspenion")


def test_ci_adds_the_newest_kernel_or_else_the_oldest_that_suits():
    every, older = kernels.suitable(), kernels.suitable(lacked=["irq_suspension"])
    assert kernels.for_ci(every, {"smoke"}) == every
    assert kernels.for_ci(every, set()) == [NEWEST, PATCHED]
    assert kernels.for_ci(every, {"one_kernel"}) == [PATCHED]
    assert kernels.for_ci(kernels.suitable(["modules"]), {"one_kernel"}) == [NEWEST]
    assert kernels.for_ci(every, {"oldest_kernel"}) == [every[0], PATCHED]
    assert kernels.for_ci(older, set()) == every[:1]


@pytest.mark.parametrize("marker", ["", "smoke", "one_kernel", "oldest_kernel"])
def test_ci_tries_tracepoints_with_the_series_and_without(marker):
    chosen = kernels.for_ci(kernels.suitable(), {marker}, "tracepoint")
    assert {"series" in KERNELS[name] for name in chosen} == {True, False}


def test_no_test_names_a_kernel():
    quoted = re.compile("|".join(re.escape(f'"{name}"') for name in KERNELS))
    naming = [path for path in ROOT.glob("tests/**/*.py") if quoted.search(path.read_text())]
    assert naming == [ROOT / "tests/support/kernels.py"]
