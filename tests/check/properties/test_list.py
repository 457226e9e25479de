"""The list of properties, run through pytest as a user would, on our own packages and on the textbook."""

import pytest

import cfm_impl
import cfm_spec
from cfm_check import textbook
from cfm_check.properties import formula_tests


@pytest.mark.parametrize("test", formula_tests(cfm_impl) + formula_tests(cfm_impl, dtype="float32"), ids=str)
def test_implementation(test):
    test.assert_ok()


@pytest.mark.parametrize("test", formula_tests(cfm_spec), ids=str)
def test_spec(test):
    test.assert_ok()


@pytest.mark.parametrize("test", formula_tests(textbook, dtype="float32"), ids=str)
def test_textbook(test):
    test.assert_ok()
