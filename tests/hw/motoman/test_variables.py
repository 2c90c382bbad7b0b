"""Tandem never changes what a user's job does."""

import json

import pytest

from hw.motoman.__main__ import restore, status
from hw.motoman.controller import Controller
from hw.motoman.inform import parse_job
from hw.motoman.ledger import Ledger
from hw.motoman.transfer import put_job
from hw.motoman.variables import ANY, variables_in
from hw.support.errors import Fault, UserError
from tests.hw.motoman.lab import SWING, Lab, job_file

VALUES = {
    100: "1,0,790.000,37.000,600.000,180.000,0.000,0.000,0,0",
    101: "0,1,-2,3,-4,5,600000,7",
    102: "1,3,5.125,6.000,7.000,8.000,9.000,1.000,5,3",
}
SHORT = SWING[:2]


def lab_with_values(monkeypatch, **given):
    lab = Lab(monkeypatch, **given)
    lab.at_pendant(*(f"LOADV 4,{number},{value}" for number, value in VALUES.items()))
    return lab


@pytest.fixture
def lab(monkeypatch):
    return lab_with_values(monkeypatch)


def values(lab):
    return dict(zip(VALUES, lab.at_pendant(*(f"SAVEV 4,{number}" for number in VALUES))))


def episode(arm, moves=SHORT):
    arm.refill()
    return arm.shake(moves)


def take(arm):
    arm.allow()
    arm.read()
    return arm


def used_by_last_job(lab):
    return variables_in(lab.xrc.playback.job.encode())


@pytest.mark.parametrize(
    ("line", "used"),
    [
        ("MOVL P100 V=100.0", {100}),
        ("MOVJ P000 EX001 VJ=1.00 +MOVJ P12", {0, 12}),
        ("SETE P00101 (1) D000", {101}),
        ("SET LP000 P007", {7}),
        ("MOVL P[B000] V=10.0", {ANY}),
        ("MOVL LP[LB000] BP001 PL=0", set()),
        ("MFRAME UF#(1) PX064 PX065 PX066", {64, 65, 66}),
        ("GETS PX064 $PX001", {64}),
        ("GETS LPX000 $PX[B000]", set()),
        ("CNVRT PX[I002] LPX001 BF", {ANY}),
        ("JUMP *STEP1", set()),
        ("'uses P100", set()),
    ],
)
def test_which_variables_a_job_uses(line, used):
    assert variables_in(job_file("P5", line)) == used


def test_variables_of_other_jobs_are_passed_over(lab):
    lab.teach("WELD", "MOVL P100 V=100.0", "SETE P102 (1) 5")
    arm = lab.open()
    assert variables_in(arm.preview(SHORT).encode()) == {101, 103, 104}
    episode(arm)
    assert used_by_last_job(lab) == {101, 103, 104}
    assert [values(lab)[number] == VALUES[number] for number in VALUES] == [True, False, True]


def test_without_enough_free_variables_the_jobs_are_named_and_nothing_changes(lab):
    lab.teach("WELD", "MOVL P100 V=100.0")
    with pytest.raises(UserError, match="visits 3 points, and 2 of P100 to P102 are free.*'WELD'"):
        episode(lab.open(position_variables=[100, 102]))
    assert values(lab) == VALUES and lab.xrc.starts == 0


def test_a_job_that_picks_its_variables_while_it_runs_leaves_only_the_empty_ones(lab):
    lab.teach("PALLET", "MOVL P[B000] V=100.0")
    for _ in range(2):  # the second run knows that the values there are its own
        arm = lab.open(position_variables=[100, 105])
        episode(arm)
        assert used_by_last_job(lab) == {103, 104, 105} and values(lab) == VALUES
        arm.close()


@pytest.mark.parametrize("selected", [True, False])
def test_a_job_taught_during_a_run_gets_its_variable_back(lab, selected):
    arm = lab.open()
    episode(arm)
    lab.teach("WELD", "MOVL P100 V=100.0")
    if selected:
        lab.at_pendant("JSEQ WELD,0")
    episode(arm, SHORT if selected else SWING[:3])
    assert values(lab)[100] == VALUES[100] and 100 not in used_by_last_job(lab)


@pytest.mark.parametrize("quirks", [[], ["edits_need_teach", "keeps_selected_job", "spaces"]], ids=str)
@pytest.mark.parametrize("ending", ["close", "stop"])
def test_values_are_put_back_when_the_run_ends(monkeypatch, quirks, ending):
    lab = lab_with_values(monkeypatch, xrc_quirks=quirks)
    before, arm = values(lab), lab.open(position_variables=[100, 102])
    for moves in (SHORT, [move._replace(x_mm=30.0) for move in SHORT]):
        episode(arm, moves)
    assert not set(values(lab).values()) & set(before.values())
    getattr(arm, ending)()
    assert values(lab) == before and Ledger.of_port("COM3").owed == []


def test_values_are_put_back_wherever_a_crash_falls(monkeypatch):
    changed, finished, requests = 0, False, 0
    while not finished:
        requests += 1
        lab = lab_with_values(monkeypatch)
        arm = lab.open()
        lab.meanwhile = lambda: len(lab.cell.requests) >= requests and lab.kill()  # noqa: B023
        try:
            episode(arm, SWING[:1])
            arm.close()
            finished = not lab.program.killed
        except Fault:
            pass
        lab.meanwhile = lambda: None
        lab.let_pass(requests % 2 * 60)
        changed += values(lab) != VALUES
        take(lab.open())
        assert values(lab) == VALUES and lab.is_safe
    assert changed > 20


def test_after_a_crash_they_are_put_back_through_a_renamed_port_or_by_command(lab):
    episode(lab.open())
    lab.kill()
    take(lab.open(controller_port="COM9"))
    assert values(lab) == VALUES and list(lab.xrc.jobs) == ["HOME"]

    episode(lab.open())
    lab.kill()
    controller = Controller.open(lab.cell.config.rig.controller)
    assert "yet to put back P100, P101, P102" in status(controller, lab.cell.config.rig)[1]
    assert restore(controller, lab.cell.config.rig)[0] == {"restored": [100, 101, 102]}
    assert values(lab) == VALUES and list(lab.xrc.jobs) == ["HOME"]


def test_another_controller_is_not_given_these_values(monkeypatch):
    first = lab_with_values(monkeypatch)
    episode(first.open())
    second = Lab(monkeypatch)
    for _ in range(2):
        episode(take(second.open(controller_port="COM9")))
    assert not set(values(second).values()) & set(VALUES.values())
    assert Ledger.of_port("COM3").owed == [100, 101, 102]


def test_a_value_that_a_person_sets_meanwhile_is_theirs_and_is_never_moved_to(lab):
    arm, theirs = lab.open(), "1,0,1500.000,0.000,0.000,0.000,0.000,0.000,0,0"
    for _ in range(2):
        episode(arm)
    lab.at_pendant(f"LOADV 4,101,{theirs}")
    assert episode(arm).trouble == "" and lab.xrc.playback.variables[101].values[:3] == (790, 90, 600)
    lab.at_pendant(f"LOADV 4,102,{theirs}")
    arm.close()
    assert values(lab) == {100: VALUES[100], 101: theirs, 102: theirs}
    kept = Ledger.of_port("COM3").path.with_suffix(".old-values.txt").read_text("utf-8").splitlines()
    assert [line.split(" ", 2)[2] for line in kept] == [f"P{number} was {VALUES[number]}" for number in (101, 102)]


def test_nothing_is_overwritten_without_a_backup(monkeypatch, tmp_path):
    lab = lab_with_values(monkeypatch)
    (tmp_path / "config").write_text("in the way", "utf-8")
    with pytest.raises(Fault, match="Cannot write"):
        episode(lab.open())
    assert values(lab) == VALUES


def test_a_controller_that_cannot_read_variables_needs_taught_points(monkeypatch):
    lab = Lab(monkeypatch, xrc_quirks=["no_savev"])
    with pytest.raises(UserError, match="job_points to taught"):
        episode(lab.open())
    assert episode(lab.open(job_points="taught")).falls and not lab.xrc.playback.variables


def test_the_arm_does_not_start_minutes_after_the_persons_word(lab):
    for number in range(10):
        lab.teach(f"LONG{number}", *["TIMER T=1.00"] * 300)
    arm = lab.open()
    assert "since you confirmed" in episode(arm).trouble and lab.xrc.starts == 0
    assert episode(arm).falls


def test_a_closed_terminal_does_not_keep_the_values_from_being_put_back(lab, monkeypatch):
    def say(text):
        raise OSError("The terminal is gone.")

    arm = lab.open()
    episode(arm)
    monkeypatch.setattr("hw.motoman.arm.say", say)
    assert values(lab) != VALUES
    arm.close()
    assert values(lab) == VALUES


def test_put_does_not_move_another_jobs_point(lab):
    lab.teach("WELD", "MOVL P100 V=100.0")
    controller = Controller.open(lab.cell.config.rig.controller)

    def put(y_mm):
        job = job_file("NEW", "MOVL P100 V=50.0", variables=[f"P0100=790,{y_mm},600,180,0,0"])
        put_job(controller, parse_job(job, "it"), replace=False)

    with pytest.raises(UserError, match="P100, which job 'WELD'"):
        put(0)
    put(37)
    assert values(lab) == VALUES and "NEW" in lab.xrc.jobs


@pytest.mark.parametrize("kind", ["BP", "EX"])
def test_put_does_not_move_another_jobs_external_axes(lab, kind):
    lab.teach("WELD", f"MOVL LP000 {kind}007 V=100.0", variables=[f"{kind}0007=500"])
    controller = Controller.open(lab.cell.config.rig.controller)

    def put(name, point):
        put_job(controller, parse_job(job_file(name, variables=[kind + point]), "it"), replace=False)

    with pytest.raises(UserError, match=f"{kind}007, which job 'WELD'"):
        put("MOVED", "0007=900")
    put("SAME", "0007=500")
    put("OTHER", "0008=900")
    assert set(lab.xrc.jobs) == {"HOME", "WELD", "SAME", "OTHER"}


POINT_102 = ["P0102=5.125,6,7,8,9,1"]
HEADER_102 = ["///USER 2", "///TOOL 3", "///POSTYPE USER", "///RCONF 1,0,1,0,0,0,0,0"]


@pytest.mark.parametrize("change", ["///USER 1", "///TOOL 0", "///POSTYPE BASE", "///RCONF 0,0,1", "///PULSE"])
def test_the_same_numbers_in_another_frame_or_posture_or_with_another_tool_are_another_point(lab, change):
    lab.teach("WELD", "MOVL P102 V=100.0")
    controller = Controller.open(lab.cell.config.rig.controller)
    same, other = (job_file("NEW", variables=POINT_102, header=HEADER_102 + more) for more in ([], [change]))
    with pytest.raises(UserError, match="P102, which job 'WELD'"):
        put_job(controller, parse_job(other, "it"), replace=False)
    put_job(controller, parse_job(same, "it"), replace=False)
    assert values(lab) == VALUES


def test_a_job_whose_point_kept_its_old_tool_does_not_pass_for_loaded(monkeypatch):
    controller = Controller.open(
        lab_with_values(monkeypatch, xrc_quirks=["keeps_variables"]).cell.config.rig.controller
    )
    job = job_file("NEW", variables=POINT_102, header=[*HEADER_102, "///TOOL 0"])
    with pytest.raises(Fault, match="does not read back"):
        put_job(controller, parse_job(job, "it"), replace=False)


@pytest.mark.parametrize("form", ["1,3,{},0,0", "1,0,{},1,0", "1,0,{},0,3"])
def test_tandems_numbers_with_a_persons_frame_posture_or_tool_are_theirs_and_are_never_moved_to(lab, form):
    arm, theirs = lab.open(), form.format("790.000,90.000,600.000,180.000,0.000,0.000")
    for _ in range(2):
        episode(arm)
    tandems = values(lab)[101]
    lab.at_pendant(f"LOADV 4,101,{theirs}")
    episode(arm)
    assert values(lab)[101] == tandems
    arm.close()
    assert values(lab)[101] == theirs


@pytest.mark.parametrize("dialect", ["xrc", "erc"])
def test_values_are_put_back_whatever_tandems_own_frame_and_tool(monkeypatch, dialect):
    lab = lab_with_values(monkeypatch, centre_pose=[790, 0, 600, 180, 0, 0, 3], pose_frame="robot", job_dialect=dialect)
    arm = lab.open()
    episode(arm)
    assert values(lab)[100] == "1,1,790.000,0.000,600.000,180.000,0.000,0.000,0,3"
    arm.close()
    assert values(lab) == VALUES


def test_a_ledger_that_an_earlier_release_left_is_still_put_back(lab):
    lab.at_pendant("LOADV 4,100,1,1,790,90,600,180,0,0,0,3")
    loan = {"original": VALUES[100], "written": [[790.0, 90.0, 600.0, 180.0, 0.0, 0.0]]}
    path = Ledger.of_port("COM3").path
    path.parent.mkdir(parents=True)
    path.write_text(json.dumps({"jobs": [], "variables": {"100": loan}}), "utf-8")
    take(lab.open())
    assert values(lab) == VALUES
