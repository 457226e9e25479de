"""Each addition that CONTRIBUTING.md shows works where it says that it goes."""

import re
from pathlib import Path

from cfm_check import check_conversion
from cfm_check.proofs import theorems
from cfm_check.properties import marginal
from cfm_check.properties.trial import PROPERTIES, Trial
from cfm_check.subject import Subject
from cfm_check.user_code.diagnoses import conversion, table

GUIDE = (Path(__file__).parent.parent / "CONTRIBUTING.md").read_text(encoding="utf-8")
PROPERTY, THEOREM, DIAGNOSIS = re.findall(r"^```py\n(.*?)^```", GUIDE, re.MULTILINE | re.DOTALL)


def test_the_property(monkeypatch):
    monkeypatch.setitem(PROPERTIES, "odd", None)  # so that the real one is put back
    exec(PROPERTY, vars(marginal) | {"odd": marginal.claim("odd")})
    Trial("odd", Subject("cfm_impl"), "float64").assert_ok()


def test_the_theorem():
    listed = theorems.Theorems(theorems.Proof)
    exec(THEOREM, vars(theorems) | {"theorem": listed})
    assert [check.status for check in listed.prove("odd")] == ["passed"]


def test_the_diagnosis(monkeypatch):
    monkeypatch.setitem(table.TABLE, "conversion", [])
    exec(DIAGNOSIS, dict(vars(conversion)))
    report = check_conversion(lambda t, x, velocity: 2 * (x + (1 - t[:, None]) * velocity))
    assert "the result is twice what it should be" in str(report)
