"""Training in a run folder: checkpoints, curves and resuming."""

from __future__ import annotations

import time
from pathlib import Path
from typing import Any

from brain.assist.store import ASSISTANT_FILE
from brain.assist.training import RoundStats, Training
from brain.neural.network import load_arrays, save_arrays, save_policy
from brain.store.folder import create_folder, sole_writer
from hw.support.cli import Progress, quoted, say
from hw.support.files import write_atomically, write_json
from hw.support.settings import Settings
from hw.support.tables import csv_text

CHECKPOINT_FILE = "checkpoint.npz"
_CHECKPOINT_EVERY_S = 5.0


def train(settings: Settings, out: str | None = None, resume: str | None = None) -> dict[str, Any]:
    """A resumed training ends with the very weights that an unbroken one would have had."""
    training = Training(settings)
    folder = Path(resume or create_folder(out, "assist", settings, {"command": "train"}))
    with sole_writer(folder):
        if (folder / CHECKPOINT_FILE).exists():
            # A checkpoint of the first release lacks the inputs' scales, which the assistant beside it has.
            training.restore(load_arrays(folder / ASSISTANT_FILE) | load_arrays(folder / CHECKPOINT_FILE))
        try:
            _run(training, folder)
        except KeyboardInterrupt:
            say(f"To go on from the last checkpoint: tandem assist train --resume {quoted(folder)}")
            raise
        return {**_save(training, folder), "folder": str(folder)}


def _run(training: Training, folder: Path) -> None:
    trainer, saved_at = training.trainer, -_CHECKPOINT_EVERY_S
    with Progress("Training, update", trainer.updates, trainer.updates_done) as progress:
        while not training.finished:
            last = training.run_round()
            progress.update(trainer.updates_done, f"cost {last.cost:.3g} (limit {last.allowed_cost:.3g})")
            if time.monotonic() - saved_at > _CHECKPOINT_EVERY_S:
                _save(training, folder)
                saved_at = time.monotonic()


def _save(training: Training, folder: Path) -> dict[str, Any]:
    summary = {**training.rounds[-1]._asdict(), "cost_alone": training.cost_alone, "finished": training.finished}
    save_policy(folder / ASSISTANT_FILE, training.trainer.policy)
    write_atomically(folder / "training.csv", csv_text([RoundStats._fields, *training.rounds]))
    write_json(folder / "summary.json", summary)
    save_arrays(folder / CHECKPOINT_FILE, training.state())
    return summary
