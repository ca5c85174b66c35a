# SPDX-License-Identifier: GPL-2.0-only
"""The table of the kernels' features, and the choice of kernels that is made from it."""

import re

import lab.kernels
import pytest
from support import ROOT, kernels
from support.kernels import BASELINE, FEATURES, KERNELS, MAIN, lacks, needs, smoke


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


def test_ci_chooses_the_main_kernels_or_else_the_oldest_that_suits():
    every, older = kernels.suitable(), kernels.suitable(lacked=["irq_suspension"])
    assert kernels.for_ci(every, {"smoke"}) == every
    assert kernels.for_ci(every, set()) == list(MAIN)
    assert kernels.for_ci(every, {"one_kernel"}) == [MAIN[0]]
    assert kernels.for_ci(every, {"oldest_kernel"}) == kernels.for_ci(older, set()) == every[:1]


def test_ci_tries_stock_tracepoints_on_a_stock_kernel():
    every = kernels.suitable()
    assert kernels.for_ci(every, set(), "tracepoint") == [MAIN[1]]
    assert kernels.for_ci(every, {"one_kernel"}, "tracepoint") == every[:1]


def test_no_test_names_a_kernel():
    quoted = re.compile("|".join(re.escape(f'"{name}"') for name in KERNELS))
    naming = [path for path in ROOT.glob("tests/**/*.py") if quoted.search(path.read_text())]
    assert naming == [ROOT / "tests/support/kernels.py"]
