"""tandem poster: one printable sheet, from a sweep, any real runs, and a few sentences of your own."""

from __future__ import annotations

from pathlib import Path

from brain.poster import own_words
from brain.report import report_page
from brain.report.output import save_files
from brain.store.folder import folders_within, read_record
from hw.support.cli import Parser, print_summary, run_command
from hw.support.files import write_atomically
from hw.support.settings import match

PAPERS_MM = {
    "A4": (210, 297),
    "A3": (297, 420),
    "A2": (420, 594),
    "A1": (594, 841),
    "letter": (215.9, 279.4),
    "tabloid": (279.4, 431.8),
}


def main() -> None:
    parser = Parser("poster", "Write poster.html, to print from a browser.")
    parser.add_argument("folders", metavar="DIR", nargs="+", help="A sweep's folder, and those of any real runs.")
    parser.add_argument("--words", metavar="FILE", help=f"Your own words. Default: {own_words.FILE}, made for you.")
    parser.add_argument("--paper", default="A3", help=f"{', '.join(PAPERS_MM)}. Default: A3.")
    parser.add_argument("--out", metavar="DIR", help="Where the poster goes. Default: the first folder.")
    args = parser.parse_args()
    paper_mm = PAPERS_MM[match(args.paper, PAPERS_MM, "paper")]
    out, folders = Path(args.out or args.folders[0]), list(map(Path, folders_within(args.folders)))
    words_file = Path(args.words or out / own_words.FILE)
    is_new = not (args.words or words_file.exists())
    words = {} if is_new else own_words.read(words_file)

    from brain.poster.photo import read_photo
    from brain.poster.sheet import poster_html

    photo = read_photo(words["photo"], words_file) if "photo" in words else None
    simulated = [folder for folder in folders if read_record(folder).get("backend") == "sim"]
    on_robots = [folder for folder in folders if folder not in simulated]
    pages = [report_page(group, out) for group in (simulated, on_robots) if group]
    html = poster_html(pages, words, photo, paper_mm)
    save_files(out, "poster", {"poster.html": html.encode()})
    if is_new:
        write_atomically(words_file, own_words.TEMPLATE)
    text = f"Poster: {out / 'poster.html'}\nOpen it in a browser to print it, or to save it as a PDF."
    if missing := [part for part in own_words.NEEDED if part not in words]:
        text += f"\nWrite your {', '.join(missing)} in {words_file}, then run this again."
    print_summary(args, {"poster": str(out / "poster.html"), "words": str(words_file), "folder": str(out)}, text)


if __name__ == "__main__":
    run_command(main)
