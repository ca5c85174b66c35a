# SPDX-License-Identifier: GPL-2.0-only
"""The manual names only files that exist."""

import re

import pytest
from support import ROOT

PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")])


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_and_paths_exist(page):
    text = page.read_text()
    links = re.findall(r"\]\(([\w./-]+)(?:#[\w-]+)?\)", text)
    paths = re.findall(r"`((?:src|bpf|tests|packaging|examples|docs)/[a-z0-9_./*-]*)`", text)
    paths = [path for path in paths if not re.search(r"\btun\b", path)]  # the worked example
    missing = [link for link in links if not (page.parent / link).exists()]
    missing += [path for path in paths if not any(ROOT.glob(path.rstrip("/")))]
    assert not missing
