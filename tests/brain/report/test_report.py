import re
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from brain.report import write_report
from brain.session import start_run
from brain.sweep.conduct import run_sweep
from brain.sweep.experiment import Experiment, read_experiment
from brain.tasks import run_settings
from hw.support.errors import UserError
from tests.rigs import rows_of


def text_of(report):
    return re.sub(r'src="[^"]*"', "", Path(report).read_text(encoding="utf-8"))


def test_a_sweep_s_page_tells_a_real_difference_from_none_and_stands_alone():
    vary = {"learner": ["q", "dyna-q"], "ultrasonic_noise_cm": [1, 5]}  # the second cannot matter to the IR sensor
    report = write_report(
        [run_sweep(Experiment({"runs": 10, "seed": 1, "steps": 500, "vary": vary}), "sweep")["folder"]]
    )
    learner, noise = re.findall(r"<tr><td>[^<]* or .*?</tr>", text_of(report))
    assert learner.count("dyna-q is better") >= 3 and noise.count("No clear difference") == 4
    figures = sorted(path.stem for path in Path("sweep").glob("*.png"))
    assert figures == ["by_learner", "by_ultrasonic_noise_cm", "learning_curve", "paths", "q_table"]
    assert Path(report).read_text(encoding="utf-8").count('src="data:image/png') == 5 and "http" not in text_of(report)
    with Image.open("sweep/learning_curve.png") as figure:
        assert figure.width >= 1800


@pytest.mark.filterwarnings("error")
def test_folders_are_grouped_by_what_differs_and_users_text_stays_text():
    arena = {"name": "<b>$x^$ 教室 कमरा", "width_cm": 150, "height_cm": 150}
    cases = [({"arena": arena}, 1), ({"arena": arena}, 2), ({}, 3), ({}, 4), ({"learner": "dyna-q"}, 5)]
    folders = [
        start_run(run_settings({"learner": "q", **given, "seed": seed, "steps": 150}), f"r{seed}").folder
        for given, seed in cases
    ]
    text = text_of(write_report(folders))
    assert "<td>q</td><td>&lt;b&gt;$x^$ 教室 कमरा</td><td>2</td>" in text and "<b>" not in text
    assert "one run cannot tell that from luck" in text and "tarting value" not in text
    assert not Path("r1/report.html").exists()
    start_run(run_settings({"task": "shake", "episodes": 1}), "arm")
    with pytest.raises(UserError, match="Cannot compare"):
        write_report(["r1", "arm"])


def test_a_real_robot_s_path_is_worked_out_from_its_wheels():
    start_run(run_settings({"steps": 3}), "run")
    header, *lines = Path("run/steps.csv").read_text(encoding="utf-8").splitlines()
    Path("run/steps.csv").write_text(
        "\n".join([header] + [line.rsplit(",", 5)[0] + ",,,,," for line in lines]), encoding="utf-8"
    )
    assert "so it drifts" in text_of(write_report(["run"]))


def test_the_data_set_has_the_reference_s_files_and_columns():
    report = write_report(
        [run_sweep(Experiment({**read_experiment("bag-shaking"), "runs": 2, "episodes": 30}), "set")["folder"]]
    )
    headers = {
        "episodes": "episode_id mode L_ave_before Lambda window_N epsilon steps time_seconds total_reward "
        "accumulated_reward objects_dropped_total success_flag human_intervened human_intervention_count_so_far",
        "steps": "episode_id step_idx mode epsilon s_id a_id s_next_id reward objects_dropped objects_remaining "
        "t_seconds knot_tightness bag_entanglement",
        "interventions": "episode_id reason L_ave Lambda window_N center_control_X center_control_Y center_control_Z "
        "swing_control_X swing_control_Y swing_control_Z",
    }
    for name, columns in headers.items():
        assert list(rows_of(f"set/{name}.csv")[0]) == ["condition", "run_id", *columns.split()]
    episodes = rows_of("set/episodes.csv")
    assert [(row["condition"], row["run_id"]) for row in episodes[::30]] == [
        ("Q", "1"),
        ("CQ", "1"),
        ("Q", "2"),
        ("CQ", "2"),
    ]
    table = rows_of("set/comparison_table.csv")
    seconds = np.mean([float(row["time_seconds"]) for row in episodes if row["condition"] == "CQ"])
    assert list(table[0]) == ["Metric", "Q(λ)", "CQ(λ)", "Better"] and table[2]["CQ(λ)"] == f"{seconds:.2f}"
    assert table[6]["CQ(λ)"] == str(len(rows_of("set/interventions.csv")))
    assert Path("set/comparison_table.md").read_text(encoding="utf-8").count("\n") == 9
    assert len(list(Path("set").glob("*_q_vs_cq.png"))) == 5 and Path("set/sa_fraction_cq.png").exists()
    assert "Random moves" in text_of(report) and "Best swing (Y, level 3, 1500 mm/s)" in text_of(report)
