import csv
import statistics

import pytest

from brain.plan.evaluation import evaluate
from brain.plan.pointbased import cache
from brain.plan.settings import PLANNERS
from brain.report import write_report
from hw.support.files import read_document
from tests.brain.plan.helpers import TIGER_FILE, config_with
from tests.helpers import command, refusal_of, summary_of


def returns_in(folder):
    with open(folder / "episodes.csv", encoding="utf-8") as file:
        return [float(row["discounted_return"]) for row in csv.DictReader(file)]


def figures_in(folder):
    return {path.stem for path in folder.glob("*.png")}


def test_tiger_gives_a_summary_and_every_figure(tmp_path):
    options = "--domain", "tiger", "--episodes", 6, "--simulations", 200, "--set", "horizon=10", "--seed", 1
    summary = summary_of("brain.plan", *options, "--out", "a")
    returns = returns_in(tmp_path / "a")
    assert summary["mean_return"] == pytest.approx(statistics.mean(returns))
    assert summary["standard_error"] == pytest.approx(statistics.stdev(returns) / 6**0.5)
    assert summary["bounds"]["optimum"] == pytest.approx(12.289, abs=0.005)
    assert (summary["simulations_per_step"], summary["failed_belief_updates"]) == (200, 0)
    assert figures_in(tmp_path / "a") == {"tree", "belief", "return_by_simulations", "return_by_noise", "choices"}
    assert list(read_document("a/studies.json")["choices"]["shares"]) == ["comcts"]


def test_the_curve_against_noise_works_out_no_further_vectors_and_says_so(tmp_path, monkeypatch):
    monkeypatch.setattr(cache, "cache_folder", lambda: tmp_path)
    given = {"domain": "tiger", "episodes": 2, "study_episodes": 2, "prepare_s": 0.05, "seed": 1, "report": False}
    evaluate(config_with(**given), "a")
    assert len(list((tmp_path / "vectors").iterdir())) == 1
    assert len(read_document("a/studies.json")["by_noise"]["point-based, prepared for noise 1"]) == 4


def test_a_pomdp_file_without_a_report_can_have_one_later(tmp_path):
    (tmp_path / "Tiger.POMDP").write_text(TIGER_FILE, encoding="utf-8")
    summary = summary_of("brain.plan", "--domain", "Tiger.POMDP", "--set", "report=false", "--seed", 1, "--out", "a")
    assert (summary["planner"], summary["lower_bound"]) == ("point-based", pytest.approx(19.37, abs=0.02))
    assert summary["mean_return"] == pytest.approx(19.37, abs=3 * summary["standard_error"])
    assert not (tmp_path / "a" / "report.html").exists()
    assert not figures_in(tmp_path / "a")
    (tmp_path / "Tiger.POMDP").unlink()
    assert "point-based on Tiger.POMDP" in write_report(["a"]).read_text(encoding="utf-8")
    assert figures_in(tmp_path / "a") == {"tree", "belief"}


@pytest.mark.parametrize("planner", PLANNERS[:3])
def test_the_tree_names_discrete_observations(tmp_path, planner):
    (tmp_path / "tiger.pomdp").write_text(TIGER_FILE, encoding="utf-8")
    given = {"domain": "tiger.pomdp", "planner": planner, "episodes": 1, "horizon": 5, "seed": 1, "report": False}
    evaluate(config_with(**given), "a")
    listen = read_document("a/studies.json")["tree"][0]
    assert {text.split(":")[0] for text, _, _ in listen["branches"]} == {"heard-left", "heard-right"}


def test_a_run_on_a_typed_map_repeats_from_its_settings_on_any_number_of_cores(tmp_path):
    (tmp_path / "maze.txt").write_text("G.#.L\n..#.L\n?...L\n", encoding="utf-8")
    options = "--planner", "pft-dpw", "--episodes", 8, "--set", "map=maze.txt", "--set", "study_episodes=0"
    done = command("brain.plan", *options, "--jobs", 2, "--out", "<a>")
    assert "Mean return" in done.stdout, done.stderr
    (tmp_path / "maze.txt").unlink()
    summary_of("brain.plan", "--config", "<a>/settings.json", "--jobs", 1, "--out", "b")
    assert returns_in(tmp_path / "<a>") == returns_in(tmp_path / "b")
    assert figures_in(tmp_path / "b") == {"tree", "belief"}
    page = write_report([tmp_path / "<a>", tmp_path / "b"], tmp_path / "both").read_text(encoding="utf-8")
    assert "pft-dpw on light-dark (&lt;a&gt;)" in page


@pytest.mark.parametrize(
    ("options", "complaint"),
    [
        (("--domain", "tigre"), "Did you mean 'tiger'"),
        (("--simulations", 0), "1 to 1000000"),
        (("--domain", "broken.py"), "broken.py, line 2: ZeroDivisionError"),
        (("--domain", "broken.pomdp"), "broken.pomdp, line 12: There is no action 'lisen'"),
        (("--domain", "tiger.pomdp", "--set", "noise=2"), "discrete"),
    ],
)
def test_a_mistake_gets_one_line_and_no_folder(tmp_path, options, complaint):
    (tmp_path / "broken.py").write_text("\nDOMAIN = 1 / 0\n", encoding="utf-8")
    (tmp_path / "tiger.pomdp").write_text(TIGER_FILE, encoding="utf-8")
    (tmp_path / "broken.pomdp").write_text(TIGER_FILE.replace("R: listen", "R: lisen"), encoding="utf-8")
    assert complaint in refusal_of("brain.plan", *options)
    assert not (tmp_path / "runs").exists()
