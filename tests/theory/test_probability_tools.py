"""The appendix on probability prints what its examples compute."""

import doctest

from book_sources import BOOK


def test_the_examples_run_as_shown():
    page = BOOK / "appendix" / "probability_tools.md"
    outcome = doctest.testfile(str(page), module_relative=False, encoding="utf-8")
    assert outcome.attempted > 0
    assert outcome.failed == 0
