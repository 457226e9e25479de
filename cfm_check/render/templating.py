"""The templates, with the tables and number formats that they may use."""

from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined, select_autoescape

from cfm_check.render import accuracy, outline, text


def environment(**filters: Any) -> Environment:
    """An environment that escapes all values in HTML and SVG. `filters` are a format's own."""
    templates = Environment(
        loader=PackageLoader("cfm_check.render"),
        autoescape=select_autoescape(["html", "svg"]),
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.globals |= {"accuracy": accuracy, "outline": outline}
    templates.filters |= {"figure": text.figure, "percent": text.percent, "counted": text.count} | filters
    return templates
