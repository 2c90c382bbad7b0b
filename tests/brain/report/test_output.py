"""Reports, posters and class tables never replace a file that is not their own."""

import shutil
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest
from matplotlib.figure import Figure

from brain.rank.contest import Contest
from brain.rank.table import Row, page_of
from brain.report import report_after_work, write_report
from brain.report.output import save_files
from brain.session import start_run
from brain.tasks import run_settings
from hw.support.errors import UserError
from tests.helpers import ROOT, command

OLDER = Path(__file__).with_name("saved-by-0.3")


def runs(*seeds):
    return [start_run(run_settings({"learner": "q", "seed": seed, "steps": 20}), f"r{seed}").folder for seed in seeds]


def contents(folder):
    return {path.name: path.read_bytes() for path in Path(folder).iterdir()}


def test_a_report_writes_nothing_beside_the_users_own_results():
    Path("mine").mkdir()
    Path("mine/results.csv").write_bytes(b"my measurements")
    with pytest.raises(UserError, match="results.csv is not as tandem report wrote it"):
        write_report(runs(1, 2), "mine")
    assert contents("mine") == {"results.csv": b"my measurements"}


def test_a_poster_leaves_the_users_page():
    Path("poster.html").write_bytes(b"<!doctype html>my own poster")
    assert "poster.html is not as tandem poster wrote it" in command("brain.poster", *runs(1), "--out", ".").stderr
    assert Path("poster.html").read_bytes() == b"<!doctype html>my own poster"


@pytest.mark.parametrize("name", ["report.html", "results.csv"])
def test_a_report_leaves_the_class_table(name):
    contest = Contest._make([1] * len(Contest._fields))
    page_of([Row(None, "red", problem="It never ended.")], contest, Path("class")).save()
    with pytest.raises(UserError, match=name):
        save_files(Path("class"), "report", {name: b"new"})


def test_work_does_not_fail_for_a_picture_in_its_reports_way():
    (folder,) = runs(1)
    Figure().savefig("r1/q_table.png", dpi=200)
    assert report_after_work(folder) is None


def test_a_file_is_replaced_until_the_user_changes_it():
    for content in (b"first", b"second", b"third"):
        save_files(Path("out"), "report", {"results.csv": content})
        save_files(Path("out"), "report", {"other.png": content})
        assert Path("out/results.csv").read_bytes() == content
    Path("out/results.csv").write_bytes(b"third, with my notes")
    with pytest.raises(UserError, match="Move it"):
        save_files(Path("out"), "report", {"results.csv": b"fourth"})


def test_a_save_that_was_cut_short_can_be_done_again():
    save_files(Path("out"), "report", {"results.csv": b"first"})
    save_files(Path("out"), "report", {"results.csv": b"second"})
    Path("out/results.csv").write_bytes(b"first")  # as if the second had ended after its digests were saved
    save_files(Path("out"), "report", {"results.csv": b"third"})
    assert Path("out/results.csv").read_bytes() == b"third"


def test_a_file_is_no_folder_and_a_folder_no_file():
    Path("out/report.html").mkdir(parents=True)
    Path("notes").touch()
    for folder in ("out", "notes"):
        with pytest.raises(UserError, match="--out"):
            save_files(Path(folder), "report", {"report.html": b"new"})


def test_what_an_earlier_release_saved_is_kept_beside_the_new_files_since_it_may_have_been_edited():
    shutil.copytree(OLDER, "out")
    files = dict.fromkeys(contents("out"), b"new")
    save_files(Path("out"), "report", files)
    assert [contents("out")[name] for name in files] == [b"new"] * 6
    kept = [content for name, content in contents("out").items() if "-yours-1." in name]
    assert sorted(kept) == sorted(contents(OLDER).values())


def test_the_report_of_a_single_run_does_not_wait_for_statistics():
    folder = str(Path(*runs(1)).resolve())
    code = f"import sys, brain.report; brain.report.write_report([{folder!r}]); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], cwd=ROOT, capture_output=True, text=True, check=True).stdout
    assert "scipy.stats" not in loaded.split()


def test_each_figure_can_be_had_as_svg_and_a_users_own_is_kept():
    (folder,) = runs(1)
    assert command("brain.report", folder, "--svg").returncode == 0
    figures = sorted(Path(folder).glob("*.png"))
    assert figures
    assert all(ElementTree.parse(png.with_suffix(".svg")).getroot().tag.endswith("svg") for png in figures)
    Path("own").mkdir()
    Path("own/a.svg").write_text("<svg/>", encoding="utf-8")
    with pytest.raises(UserError, match="not overwritten"):
        save_files(Path("own"), "report", {"a.svg": b""})
