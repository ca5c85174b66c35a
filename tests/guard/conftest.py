# SPDX-License-Identifier: GPL-2.0-only
import pytest
from guard.guarding import Guard


@pytest.fixture
def guard(guest):
    return Guard(guest)
