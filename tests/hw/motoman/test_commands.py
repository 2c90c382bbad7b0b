"""tandem motoman, against the emulator in a process of its own, and what lies behind `put`."""

import sys
from pathlib import Path

import pytest

from hw.motoman.__main__ import get, show
from hw.motoman.inform import parse_job, read_job
from hw.motoman.transfer import put_job
from hw.support.errors import Fault
from sim.xrc.controller import HOME_JOB
from tests.helpers import background, command, refusal_of, summary_of

NEW_HOME = HOME_JOB.replace(b"VJ=10.00", b"VJ=20.00")


@pytest.mark.parametrize(
    "options",
    [[], pytest.param(["--pty", "--paced"], marks=pytest.mark.skipif(sys.platform == "win32", reason="needs a pty"))],
    ids=str,
)
def test_status_list_get_and_put(options):
    with background(sys.executable, "-m", "sim.xrc", *options) as emulator:
        Path("rig.toml").write_text(
            "".join(emulator.stdout.readline() for _ in range(6)) + "learner = 'cq-bayes'", "utf-8"
        )
        rig = ("--config", "rig.toml")
        status = summary_of("hw.motoman", "status", *rig)
        assert status["ready"] and (status["mode"], status["pose"][0], round(status["scale_g"])) == ("play", 790, 212)
        unset = command("hw.motoman", "status", *rig, "--set", "workspace_mm=[]")
        assert "- Set workspace_mm" in unset.stdout and "not checked here: learner" in unset.stderr

        assert summary_of("hw.motoman", "get", "home", *rig) == {"name": "HOME", "file": "HOME.JBI"}
        assert Path("HOME.JBI").read_bytes() == HOME_JOB.replace(b"\n", b"\r\n")
        Path("HOME.JBI").write_bytes(NEW_HOME)
        assert "--replace" in refusal_of("hw.motoman", "get", "HOME", *rig)
        assert "--replace" in refusal_of("hw.motoman", "put", "HOME.JBI", *rig)
        backup = summary_of("hw.motoman", "put", "--replace", "HOME.JBI", *rig)["backup"]
        assert b"VJ=10.00" in Path(backup).read_bytes()
        assert summary_of("hw.motoman", "list", *rig) == {"jobs": ["HOME"]}


def test_the_emulator_saves_what_the_driver_must_know_and_replaces_only_its_own_file():
    for objects in (9, 7):
        with background(
            sys.executable, "-m", "sim.xrc", "--save", "own.toml", "--set", f"num_objects={objects}"
        ) as xrc:
            xrc.stdout.readline()
    assert "num_objects = 7" in Path("own.toml").read_text("utf-8")
    Path("rig.toml").write_bytes(b'controller_port = "COM3"')
    assert "another name" in refusal_of("sim.xrc", "--save", "rig.toml")
    assert Path("rig.toml").read_bytes() == b'controller_port = "COM3"'


def test_show_needs_no_controller():
    Path("a.jbi").write_bytes(HOME_JOB)
    assert summary_of("hw.motoman", "show", "a.jbi") == {"name": "HOME", "positions": 1, "instructions": 3}
    Path("a.jbi").write_bytes(HOME_JOB.replace(b"J C0000", b"J C0001"))
    assert "a.jbi, line 14" in refusal_of("hw.motoman", "show", "a.jbi")


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        (["status"], "controller_port"),
        (["list", "--controller-port", "no-such-port"], "Cannot open no-such-port"),
        (["list", "--controller-port", "loop://", "--set", "controller_format=fast"], "9600 8E1"),
        (["list", "--set", "controler_port=x"], "Did you mean"),
        (["get"], "get NAME"),
    ],
)
def test_mistakes_get_one_line(words, expected):
    assert expected in refusal_of("hw.motoman", *words)


@pytest.mark.parametrize(
    ("name", "file"),
    [
        (b"BAG`2", "BAG`2"),
        (b"A B(1)", "A B(1)"),
        (b"../A:*?", "%2E.%2FA%3A%2A%3F"),
        (b"CON", "%43ON"),
        (b"A.JBI", "A.JBI"),
        (b"T\x81 R", "T%81 R"),  # not Shift-JIS
    ],
)
def test_any_listed_job_can_be_saved_and_shown(connected, name, file):
    cell, host = connected()
    job = parse_job(HOME_JOB.replace(b"HOME", name).replace(b"NOP\n", b"NOP\n'caf\xe9 \n"), "it")
    cell.xrc.jobs = {job.name: job}
    (listed,) = host.job_names()
    for typed in (listed, file):
        assert get(host, True, typed)[0]["file"] == f"{file}.JBI"
    assert Path(f"{file}.JBI").read_bytes() == job.encode()
    assert show(read_job(f"{file}.JBI"))[0]["name"] == listed


def test_a_refused_put_brings_the_old_job_back(connected):
    cell, host = connected()
    old = cell.xrc.jobs["HOME"]
    with pytest.raises(Fault, match="5200.*The old HOME is on the controller"):
        put_job(host, parse_job(HOME_JOB.replace(b"VJ=10.00", b"VJ=200.00"), "it"), replace=True)
    assert cell.xrc.jobs["HOME"] == old


def test_wherever_the_cable_is_cut_a_put_loses_no_job(connected):
    fates = set()
    for requests in range(1, 7):
        cell, host = connected()
        old, handle = cell.xrc.jobs["HOME"], cell.xrc.handle

        def cut(request, cell=cell, handle=handle, requests=requests):
            cell.controller_wire.faults["drop"] = len(cell.requests) >= requests
            return handle(request)

        cell.xrc.handle = cut
        with pytest.raises(Fault) as failure:
            put_job(host, parse_job(NEW_HOME, "it"), replace=True)
        fates.add(cell.xrc.jobs.get("HOME") == old)
        if cell.xrc.jobs.get("HOME") != old:
            assert Path(str(failure.value).split("its copy is ")[1][:-1]).read_bytes() == old.encode()
    assert fates == {True, False}
