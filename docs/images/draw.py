"""Draw the README's picture: `python docs/images/draw.py`."""

from pathlib import Path

from cfm_check.precision.maps import chart
from cfm_check.precision.trial import Trial
from cfm_check.render.html import templates
from cfm_check.subject import Subject

[check] = chart(Trial(Subject("cfm_impl"), "marginal_velocity", "float64"), columns=100)
picture = templates().get_template("picture.svg").render(figures=check.figures, subject="cfm_impl")
Path(__file__).with_name("error-map.svg").write_text(picture, encoding="utf-8")
