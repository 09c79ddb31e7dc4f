"""Implementations alone, for a Python session: as text, and as HTML for a notebook."""

import base64
import html
from collections.abc import Iterable, Iterator

from steadybench.model.comparison import Comparison
from steadybench.model.secrets import masked
from steadybench.model.text import printable
from steadybench.report.comparison.rate_cells import figures_legend
from steadybench.report.comparison.versus_grid import Grid, grid_of
from steadybench.report.comparison.versus_tables import VersusTable, versus_tables
from steadybench.report.comparison.versus_wording import versus_sentences
from steadybench.report.comparison.versus_writers import remarks, versus_paragraphs
from steadybench.report.output.terminal import Screen, joined

# Translucent, so that they suit a light and a dark page. Text keeps the page's own colour.
_TINTS = {"improved": "rgba(0,158,115,.18)", "regressed": "rgba(213,94,0,.18)"}


def versus_text(comparison: Comparison) -> str:
    """The answer, the table and the notes, with no colour."""
    comparison = masked(comparison)
    tables, screen = versus_tables(comparison), Screen()
    return joined(
        screen.paragraph(_answer(tables)),
        *versus_paragraphs(tables, screen, with_failures=True),
        map(printable, _closing_notes(comparison)),
    )


def versus_html(comparison: Comparison) -> str:
    """The same, and a plot. It needs no script and no style sheet."""
    comparison = masked(comparison)
    tables = versus_tables(comparison)
    parts = [f"<p><strong>{_escaped(_answer(tables))}</strong></p>"]
    for table in tables:
        parts.append(_table(grid_of(table, cells_wrap=True)))
        parts += _paragraphs(remarks(table, with_failures=True))
    parts += _paragraphs(_closing_notes(comparison))
    return "\n".join(["<div>", *parts, _plot(comparison, _answer(tables)), "</div>"])


def _answer(tables: list[VersusTable]) -> str:
    return " ".join(versus_sentences(tables)) or "Nothing was compared."


def _closing_notes(comparison: Comparison) -> list[str]:
    notes = dict.fromkeys([*comparison.run.notes, *comparison.notes])
    return [*figures_legend(comparison.results), *(f"Note: {note}" for note in notes)]


def _escaped(text: str) -> str:
    """Jupyter reads what stands between two dollar signs of one element as a formula."""
    return html.escape(printable(text)).replace("$", "<span>$</span>")


def _paragraphs(texts: Iterable[str]) -> Iterator[str]:
    return (f"<p>{_escaped(text)}</p>" for text in texts)


def _table(grid: Grid) -> str:
    def line(tag: str, cells: list[str], verdict: str = "") -> str:
        sides = ("right" if side == ">" else "left" for side in grid.align)
        own = "".join(
            f'<{tag} style="text-align:{side};padding:.3em .7em">{_escaped(cell)}</{tag}>'
            for cell, side in zip(cells, sides, strict=True)
        )
        tint = f' style="background:{_TINTS[verdict]}"' if verdict in _TINTS else ""
        return f"<tr{tint}>{own}</tr>"

    body = "\n".join(line("td", one.cells, one.verdict) for one in grid.lines)
    return (
        '<table style="border-collapse:collapse;margin-left:0">\n'
        f'<caption style="caption-side:top;text-align:left">{_escaped(grid.title)}</caption>\n'
        f"<thead>{line('th', grid.header)}</thead>\n<tbody>\n{body}\n</tbody></table>"
    )


def _plot(comparison: Comparison, description: str) -> str:
    """As an image, since inline SVG would bring its style sheet into the page."""
    try:
        from steadybench.report.plots.drawing import draw
        from steadybench.report.plots.panels import panels_of

        if not (panels := panels_of(comparison)):
            return ""
        picture = base64.b64encode(draw(panels, "svg", on_any_page=True)).decode()
    except Exception as error:  # the table must not be lost with it
        return f"<p>{_escaped(f'No plot: {error}')}</p>"
    source, words = f"data:image/svg+xml;base64,{picture}", html.escape(printable(description))
    return f'<img src="{source}" alt="{words}" style="max-width:100%">'
