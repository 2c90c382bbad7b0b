import io
import tarfile
from pathlib import Path

from deploy.fetch import runs_in, save_run


def test_only_the_files_of_runs_are_taken():
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w:gz") as archive:
        unwanted = ("./1/.lock", "./1/a.7.part", "../up", "/top", "/top/x", "./1/../../up", "C:/x", "./loose")
        for name in ("./1/steps.csv", "./1/code/mine.py", *unwanted):
            member = tarfile.TarInfo(name)
            member.size = 1
            archive.addfile(member, io.BytesIO(b"x"))
    assert runs_in(packed.getvalue()) == {"1": {"steps.csv": b"x", "code/mine.py": b"x"}}
    assert save_run(Path("1"), runs_in(packed.getvalue())["1"]) and Path("1/code/mine.py").read_bytes() == b"x"


def test_a_run_is_fetched_once_and_never_over_another():
    folder = Path("red/001-learn")
    assert save_run(folder, {"steps.csv": b"first"}) == folder
    (folder / "report.html").write_bytes(b"made here")
    assert save_run(folder, {"steps.csv": b"first"}) is None
    assert save_run(folder, {"steps.csv": b"second"}) == Path("red/001-learn_2")
    assert save_run(folder, {"steps.csv": b"second"}) is None
    assert (folder / "steps.csv").read_bytes() == b"first" and len(list(Path("red").iterdir())) == 2
