"""What the terminal, Markdown and HTML show."""

import html
import re
import subprocess
import sys
from dataclasses import replace

import pytest
from markdown_it import MarkdownIt

from cfm_check import Check, Report
from cfm_check.claims import CLAIMS
from cfm_check.render import markdown
from cfm_check.render.html import fragment, page
from cfm_check.render.text import figure
from tests.check.render.reports import HOSTILE, hostile, precision, verification


def as_on_a_code_host(report):
    return MarkdownIt().enable("table").render(markdown.document(report))


def text_of(markup):
    return html.unescape(re.sub(r"<style>.*?</style>|<[^>]+>", " ", markup, flags=re.DOTALL))


def test_a_passing_verification_fits_one_screen():
    lines = str(verification()).splitlines()
    assert len(lines) < 40
    assert max(map(len, lines)) <= 80
    for claim in CLAIMS:
        assert [claim, "held", "on", "200", "cases", "confirmed", "proved"] in [
            line.split() for line in lines
        ]
    assert lines[-1].startswith("PASSED")


@pytest.mark.parametrize("status", ["failed", "undecided"])
@pytest.mark.parametrize("render", [str, page, markdown.document])
def test_one_bad_check_decides_its_cell_and_the_verdict(render, status):
    report = verification()
    bad = Check("odd 2", "contract", status, ("odd",), message="posterior_mean(0.5, -1.0)")
    text = render(replace(report, checks=(*report.checks, bad)))
    assert re.search(rf"odd\b.*held on 200 cases.*{status.upper()}.*proved", text)
    assert "posterior_mean(0.5, -1.0)" in text
    assert "PASSED" not in text


@pytest.mark.parametrize("render", [page, as_on_a_code_host])
def test_the_documents_hold_their_sections_in_order_with_every_figure(render):
    report = verification()
    text = text_of(render(report))
    landmarks = ["PASSED", "21 of 21 claims hold", CLAIMS["odd"], "Worst error against budget"]
    landmarks += ["Where digits are lost", "A proof fact.", "To repeat this run", "numpy 2.0.0", "Some CPU"]
    places = [text.index(landmark) for landmark in landmarks]
    assert places == sorted(places)
    assert text.count("z3 is right.") == 1
    for check in precision("cfm_impl"):
        f = check.figures
        row = [f["dtype"], f["region"], str(check.cases), *(figure(f[k]) for k in ("median_ulp", "p99_ulp"))]
        assert re.search(r"\s+".join(map(re.escape, row)) + rf"[^(]*{re.escape(f['call'])}", text)


@pytest.mark.parametrize("render", [page, fragment, as_on_a_code_host])
def test_a_subjects_text_stays_text(render):
    markup = render(hostile())
    assert "<script" not in markup
    assert "\x1b" not in markup + str(hostile())
    assert text_of(markup).count(HOSTILE.replace("\x1b", r"\x1b")) >= 9


@pytest.mark.parametrize("render", [str, page, markdown.document])
def test_lost_digits_come_with_the_stable_form(render):
    text = render(Report("textbook", precision("cfm_check.textbook")))
    assert "that cfm_impl.marginal_velocity keeps" in text
    assert "return (1 - t) + t * s" in text


@pytest.mark.parametrize("render", [str, page, Report._repr_html_, markdown.document])
def test_a_check_of_users_code_shows_its_whole_message(render):
    text = render(Report("mine", (Check("order", "sampler", "passed", message="steps  error\n    8  0.25"),)))
    assert re.search(r"steps  error\n *    8  0.25", text)


def test_an_empty_report_is_no_success():
    for render in (str, page, markdown.document):
        assert "NOTHING CHECKED" in render(Report("mine", ()))


def test_text_needs_no_heavy_library():
    code = (
        "import sys; from cfm_check import Check, Report; import cfm_check.cli;"
        "str(Report('mine', (Check('a', 'path', 'passed'),)));"
        "assert not {'numpy', 'jinja2', 'rich', 'matplotlib', 'z3', 'cpuinfo'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], check=True)
