"""Brings a brick's runs to this computer. Nothing is overwritten here, and nothing is deleted there."""

from __future__ import annotations

import io
import itertools
import re
import tarfile
import tempfile
from collections import defaultdict
from pathlib import Path, PurePosixPath

from deploy.install import Done
from deploy.ssh import Ssh
from deploy.targets import Target

# Leaves out lock files, half-written files, and any name that could lead outside the folder.
_PLAIN_NAME = re.compile(r"(?!.*\.part\Z)[^./\\:][^/\\:]*")


def fetch(ssh: Ssh, target: Target, out: Path) -> Done:
    runs = runs_in(ssh.run(target, "fetch", target.expected_name).output)
    saved = [save_run(out / target.name / name, files) for name, files in sorted(runs.items())]
    new = [str(folder) for folder in saved if folder]
    nothing = "no run is new." if runs else "it has no runs."
    return Done("\n  ".join(["fetched", *new]) if new else nothing, {"fetched": new})


def runs_in(packed: bytes) -> dict[str, dict[str, bytes]]:
    """Each run's files, those in its subfolders too, by the name of its folder."""
    runs: dict[str, dict[str, bytes]] = defaultdict(dict)
    with tarfile.open(fileobj=io.BytesIO(packed), mode="r|gz") as archive:
        for member in archive:
            parts = PurePosixPath(member.name).parts
            if member.isfile() and len(parts) >= 2 and all(map(_PLAIN_NAME.fullmatch, parts)):
                file = archive.extractfile(member)
                assert file
                runs[parts[0]]["/".join(parts[1:])] = file.read()
    return runs


def save_run(folder: Path, files: dict[str, bytes]) -> Path | None:
    """Where the run went, or None if it was here already. One that differs from its namesake gets a number."""
    place = folder
    for copy in itertools.count(2):
        if not place.exists():
            break
        if all((place / name).is_file() and (place / name).read_bytes() == data for name, data in files.items()):
            return None
        place = folder.with_name(f"{folder.name}_{copy}")
    place.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=place.parent, prefix=".") as scratch:
        draft = Path(scratch, "run")
        for name, data in files.items():
            (draft / name).parent.mkdir(parents=True, exist_ok=True)
            (draft / name).write_bytes(data)
        draft.rename(place)
    return place
