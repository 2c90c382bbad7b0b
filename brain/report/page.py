"""The page builder that every report uses. All text is escaped here, so callers pass plain text."""

from __future__ import annotations

import base64
import contextlib
import dataclasses
import io
import warnings
import zlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from html import escape
from pathlib import Path
from typing import Any, Literal, NamedTuple, TypeAlias

import matplotlib
import numpy as np
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.rcsetup import cycler
from matplotlib.text import Text
from numpy.typing import ArrayLike
from PIL import Image

from brain.analysis.scores import Score
from brain.report.fonts import fallback_font
from brain.report.output import save_files
from hw.support.settings import BY_FILE, BY_USER, Resolved

# Okabe and Ito's palette, which colour-blind readers can tell apart.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000", "#8C8C8C")
POSTER_DPI = 200
STYLE: dict[Any, Any] = {
    "font.size": 13,
    "axes.titlesize": 15,
    "axes.titleweight": "bold",
    "axes.formatter.useoffset": False,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.prop_cycle": cycler(color=COLOURS),
    "grid.alpha": 0.3,
    "legend.frameon": False,
    "lines.linewidth": 2.2,
    "text.parse_math": False,
}


def new_figure(
    width_in: float = 9, height_in: float = 5, layout: Literal["constrained"] | None = "constrained"
) -> Figure:
    """An empty figure in the reports' style. `layout=None` with set margins draws in half the time."""
    matplotlib.rcParams.update(STYLE)
    return Figure(figsize=(width_in, height_in), dpi=POSTER_DPI, layout=layout)


Curves: TypeAlias = Mapping[str, tuple[ArrayLike, ArrayLike]]  # by name: x, and a row of y for each run


class Chart(NamedTuple):
    """What `curves_figure` is given. A poster draws it again, with larger letters."""

    title: str
    x_label: str
    y_label: str
    curves: Curves
    levels: Mapping[str, float] | None = None
    alike: bool = True


class Standings(NamedTuple):
    """How the conditions did on one score."""

    score: Score
    values: dict[str, list[float]]  # of each condition's runs, best first
    problem: str  # why it cannot be compared


@dataclasses.dataclass
class Facts:
    """What a poster takes from a report, besides its figures."""

    robots: str = ""
    runs: str = ""
    example: str = ""  # the condition of the run that is shown close up
    changed: dict[str, list[str]] = dataclasses.field(default_factory=dict)  # the values of each setting
    # By the name of a setting's chart: each question, the score that answers it, and the answer.
    verdicts: dict[str, list[tuple[str, str, str]]] = dataclasses.field(default_factory=dict)
    standings: list[Standings] = dataclasses.field(default_factory=list)  # the score that ranks them comes first
    charts: list[Chart] = dataclasses.field(default_factory=list)  # the most telling first
    kept: list[str] = dataclasses.field(default_factory=list)  # the same in all runs
    rewards: list[str] = dataclasses.field(default_factory=list)
    reward_code: list[str] = dataclasses.field(default_factory=list)  # the lines of a task file's `reward`
    warnings: list[str] = dataclasses.field(default_factory=list)


class Picture(NamedTuple):
    name: str
    figure: Figure
    caption: str


class Page:
    """Nothing is drawn or written until it is saved. `command` is the one whose page it is."""

    def __init__(self, folder: Path, command: str = "report") -> None:
        self.folder, self._command = folder, command
        self.title = "Tandem report"
        self.summary: dict[str, Any] = {"comparisons": []}  # for --json
        self.files: dict[str, str] = {}  # to save beside the page, by name
        self.facts = Facts()
        self.pictures: dict[str, Picture] = {}
        self._parts: list[str | Picture] = []

    def heading(self, text: str) -> None:
        self._parts.append(f"<h2>{escape(text)}</h2>")

    def text(self, text: str) -> None:
        self._parts.append(f"<p>{escape(text)}</p>")

    def warning(self, text: str, advice: str = "") -> None:
        """A poster repeats the text, without the advice."""
        self.facts.warnings.append(text)
        self._parts.append(f'<p class="warning">{escape(text)} {escape(advice)}</p>')

    def folded(self, title: str, paragraphs: Iterable[str]) -> None:
        self._parts.append(_folded(title, "".join(f"<p>{escape(text)}</p>" for text in paragraphs)))

    def table(self, header: Sequence[object], rows: Iterable[Sequence[object]], folded_as: str = "") -> None:
        table = html_table(header, rows)
        self._parts.append(_folded(folded_as, table) if folded_as else table)

    def settings(self, settings: Mapping[str, Any]) -> None:
        """Those that were chosen, and then the rest, folded away until clicked."""
        set_by, rows = settings.set_by if isinstance(settings, Resolved) else {}, sorted(settings.items())
        chosen = [row for row in rows if set_by.get(row[0]) in (BY_USER, BY_FILE) or row[0] in ("task", "learner")]
        if set_by and chosen:
            self.heading("Settings")
            self.table(("Setting", "Value"), chosen)
        self.table(("Setting", "Value", "Set by"), [(*row, set_by.get(row[0], "")) for row in rows], "All settings")

    def figure(self, name: str, figure: Figure, caption: str) -> None:
        """Shows the figure, which is also saved as `name`.png."""
        self.pictures[name] = Picture(name, figure, caption)
        self._parts.append(self.pictures[name])

    def save(self, svg: bool = False) -> Path:
        """With `svg`, each figure is saved in that form too."""
        images, parts = {}, []
        for part in self._parts:
            if isinstance(part, Picture):
                png = images[f"{part.name}.png"] = png_of(part.figure)
                if svg:
                    images[f"{part.name}.svg"] = svg_of(part.figure)
                parts.append(_html_figure(part, png))
            else:
                parts.append(part)
        style = Path(__file__).with_name("page.css").read_text(encoding="utf-8")
        body = "\n".join([f"<h1>{escape(self.title)}</h1>", *parts])
        texts = {**self.files, "report.html": html_document(self.title, style, body)}
        save_files(self.folder, self._command, images | {name: text.encode() for name, text in texts.items()})
        return self.folder / "report.html"


def png_of(figure: Figure) -> bytes:
    canvas, png = FigureCanvasAgg(figure), io.BytesIO()
    with _any_letters(figure):
        canvas.draw()
    pixels = Image.fromarray(np.asarray(canvas.buffer_rgba())).convert("RGB")
    pixels.save(png, "PNG", compress_type=zlib.Z_RLE, dpi=(POSTER_DPI, POSTER_DPI))
    return png.getvalue()


def svg_of(figure: Figure) -> bytes:
    """Without a date or random names, so that the same figure gives the same file."""
    svg = io.BytesIO()
    with _any_letters(figure), matplotlib.rc_context({"svg.hashsalt": "tandem"}):
        figure.savefig(svg, format="svg", metadata={"Date": None})
    return svg.getvalue()


@contextlib.contextmanager
def _any_letters(figure: Figure) -> Iterator[None]:
    for text in figure.findobj(Text):
        if font := fallback_font(text.get_text()):
            text.set_fontfamily(["DejaVu Sans", font.name])
            text.set_fontweight("normal")  # few such fonts have a bold
    with warnings.catch_warnings():
        # A letter that no installed font has is drawn as a box; the page's tables still show it.
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        yield


def html_document(title: str, style: str, body: str) -> str:
    return (
        '<!doctype html>\n<html lang="en"><head><meta charset="utf-8">'
        '<meta name="viewport" content="width=device-width, initial-scale=1">'
        f"<title>{escape(title)}</title><style>{style}</style></head>\n<body>{body}\n</body></html>\n"
    )


def html_image(image: bytes, description: str, kind: str = "png") -> str:
    return f'<img src="data:image/{kind};base64,{base64.b64encode(image).decode()}" alt="{escape(description)}">'


def html_table(header: Sequence[object], rows: Iterable[Sequence[object]]) -> str:
    def line(tag: str, cells: Sequence[object]) -> str:
        texts = [escape(str(cell)).replace("\n", "<br>") for cell in cells]
        return "<tr>" + "".join(f"<{tag}>{text}</{tag}>" for text in texts) + "</tr>"

    body = "".join(line("td", row) for row in rows)
    return f'<div class="table"><table><thead>{line("th", header)}</thead>{body}</table></div>'


def _html_figure(picture: Picture, png: bytes) -> str:
    caption = f"{escape(picture.caption)} <code>{escape(picture.name)}.png</code>"
    return f"<figure>{html_image(png, picture.caption)}<figcaption>{caption}</figcaption></figure>"


def _folded(title: str, html: str) -> str:
    return f"<details><summary>{escape(title)}</summary>{html}</details>"
