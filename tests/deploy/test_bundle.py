"""The bundle under a real Python 3.5 that has no numpy."""

import contextlib
import os
import subprocess

import pytest

import tandem
from deploy.bundle import write_bundle
from robot.remote import RemoteLine
from tests.brick import PYTHON35, needs_python35, stock_libraries
from tests.helpers import background, refusal_of, served, summary_of
from tests.rigs import rows_of

# For each line that it is given, it prints the modules that were imported since the last.
BESIDE_A_RUN = """
import sys
from robot.guard import Guard
from robot.keys import default_key_path, read_or_make_key
from robot.open import robot_settings
from robot.server import Server
guard = Guard(robot_settings({"backend": "ev3", "emulate": True}))
guard.latch.keep_in("latch.json")
server = Server(guard, read_or_make_key(default_key_path()), "127.0.0.1", 0)
server.serve_beside_a_run()
known = set(sys.modules)
print(server.port, flush=True)
for line in sys.stdin:
    print(*sorted(set(sys.modules) - known), flush=True)
    known = set(sys.modules)
"""


@pytest.fixture(scope="module")
def tree(tmp_path_factory):
    folder = tmp_path_factory.mktemp("brick")
    write_bundle(folder / "bundle")
    stock_libraries(folder)
    return folder


@pytest.fixture
def on_brick(tree):
    return {"python": PYTHON35, "env": {**os.environ, "LC_ALL": "C", "PYTHONPATH": f"{tree / 'bundle'}:{tree}"}}


def test_a_bundle_does_not_go_into_a_folder_of_other_files(tmp_path):
    (tmp_path / "notes.txt").touch()
    assert "other files" in refusal_of("deploy", "--bundle", tmp_path)


@needs_python35
def test_all_of_it_compiles_and_the_learner_imports_no_rpyc(tree, on_brick):
    script = (
        "import compileall, importlib.util, sys; from brain import run\n"
        f"assert compileall.compile_dir({str(tree / 'bundle')!r}, quiet=1)\n"
        "assert sys.version_info[:2] == (3, 5) and not importlib.util.find_spec('numpy')\n"
        "sys.argv[1:] = '--backend ev3 --emulate --steps 5'.split(); run.main()\n"
        "print('ev3dev2' in sys.modules, 'rpyc' in sys.modules)"
    )
    done = subprocess.run([PYTHON35, "-c", script], env=on_brick["env"], capture_output=True, encoding="utf-8")
    assert done.stdout.endswith("True False\n"), done.stdout + done.stderr


@needs_python35
def test_a_card_without_ev3dev2_runs_the_driver_and_one_with_it_keeps_the_rest(tree, on_brick):
    bare = {**on_brick, "env": {**on_brick["env"], "PYTHONPATH": str(tree / "bundle")}}
    assert summary_of("brain.run", "--backend", "ev3", "--emulate", "--steps", 5, **bare)["steps"] == 5
    assert "Permission is hereby granted" in (tree / "bundle/ev3dev2/LICENSE").read_text("utf-8")
    subprocess.run([PYTHON35, "-c", "import ev3dev2.motor"], env=on_brick["env"], check=True)


@needs_python35
@pytest.mark.parametrize("changes", [("q", "ir"), ("dyna-q", "ultrasonic"), ("cq-lambda", "ir")])
def test_one_seed_gives_one_run_in_process_over_tcp_and_under_python_35(tmp_path, on_brick, changes):
    (tmp_path / "a.toml").write_text(f'learner = "{changes[0]}"\nsensor = "{changes[1]}"\n', encoding="utf-8")
    run = ("brain.run", "--backend", "sim", "--seed", 7, "--steps", 600, "--config", "a.toml", "--set", "report=false")
    summary_of(*run, "--out", "here")
    summary_of(*run, "--out", "old", **on_brick)
    with served("--backend", "sim", **on_brick) as server:
        summary_of(*run, "--out", "far", "--host", server.address)
    assert len(rows_of("here/steps.csv")) == 600
    for name in ("steps.csv", "q_table.csv"):
        assert rows_of(f"here/{name}") == rows_of(f"old/{name}") == rows_of(f"far/{name}")


@needs_python35
def test_a_brain_learns_through_the_real_driver_served_by_python_35(on_brick):
    with served("--backend", "ev3", "--emulate", **on_brick) as server:
        run = ("brain.run", "--backend", "ev3", "--host", server.address, "--seed", 1, "--set", "report=false")
        learned, random = summary_of(*run, "--steps", 1200), summary_of(*run, "--steps", 300, "--learner", "random")
    assert learned["mean_reward_last_100"] > 0 > random["total_reward"] / 300 + 0.5


@needs_python35
def test_a_brick_that_learns_imports_nothing_for_a_stop_and_rpyc_only_for_more(on_brick):
    with background(PYTHON35, "-c", BESIDE_A_RUN, env=on_brick["env"], stdin=subprocess.PIPE) as brick:
        address = f"127.0.0.1:{int(brick.stdout.readline())}"

        def newly_imported():
            print(file=brick.stdin, flush=True)
            return brick.stdout.readline().split()

        with contextlib.closing(RemoteLine(address)) as line:
            line.stop("Halt.")
        assert newly_imported() == []
        with tandem.connect(address) as connection:
            assert dict(connection.root.status())["stopped"] == "Halt."
        assert "rpyc.core.protocol" in newly_imported()


@needs_python35
def test_python_35_serves_rpyc_s_root_without_the_parts_that_the_bundle_leaves_out(on_brick):
    with served("--backend", "sim", **on_brick) as server, tandem.connect(server.address) as connection:
        connection.root.claim()
        assert dict(connection.root.execute("drive", 50, 50, 0.25))["left_mm"] > 0
    script = (
        "import sys, robot.service, rpyc.core.netref as n; print('concurrent' in sys.modules, n.builtin_classes_cache)"
    )
    assert subprocess.check_output([PYTHON35, "-c", script], env=on_brick["env"]) == b"False {}\n"


@needs_python35
def test_a_run_from_the_brick_resumes_there_and_gets_its_report_on_a_laptop(tmp_path, on_brick):
    summary_of("brain.run", "--steps", 50, "--out", "run", **on_brick)
    assert summary_of("brain.run", "--resume", "run", "--steps", 80, **on_brick)["steps"] == 80
    assert not (tmp_path / "run/report.html").exists()
    summary_of("brain.report", "run")
    assert (tmp_path / "run/paths.png").exists()
    assert "brick cannot do shake" in refusal_of("brain.run", "--task", "shake", **on_brick)
