"""HTML from templates, in which every value stays text."""

import functools
from collections.abc import Iterable
from typing import Any

from rich.table import Table


def render(template: str, **values: Any) -> str:
    return _environment().get_template(template).render(values)


def tables_as_html(tables: Iterable[Table]) -> str:
    return render("tables.html", tables=tables)


@functools.cache
def _environment() -> Any:
    import jinja2

    loader = jinja2.PackageLoader("hyperjax.display")
    return jinja2.Environment(
        loader=loader, autoescape=True, trim_blocks=True, undefined=jinja2.StrictUndefined
    )
