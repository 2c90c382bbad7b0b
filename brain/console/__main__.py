"""tandem replay: replays a run in the window, or saves it as a GIF or a picture."""

from __future__ import annotations

import os

from brain.store.pictures import REPLAY_MARK, require_replaceable
from hw.support.cli import Parser, print_summary, run_command
from hw.support.errors import UserError
from hw.support.files import write_atomically


def main() -> None:
    parser = Parser("replay", "Replay a run, or a session of driving a rover, in a window.")
    parser.add_argument("folder", metavar="DIR", help="The run folder.")
    parser.add_argument("--gif", metavar="FILE", help="Save the replay as a GIF instead. Needs no display.")
    parser.add_argument("--png", metavar="FILE", help="Save its last moment as a picture instead.")
    args = parser.parse_args()
    files = {form: path for form, path in (("gif", args.gif), ("png", args.png)) if path}
    for form, path in files.items():
        if not path.lower().endswith("." + form):
            raise UserError(f"The file for --{form} must end in .{form}, unlike {path}.")
        if not os.path.isdir(os.path.dirname(path) or "."):
            raise UserError(f"There is no folder {os.path.dirname(path)} to save in. Make it first.")
        require_replaceable(path, REPLAY_MARK, "--" + form)

    from brain.console.recordings import open_recording
    from brain.console.replay import Replay
    from brain.console.window import Window

    for form, path in files.items():
        replay = Replay(open_recording(args.folder))
        write_atomically(path, replay.gif() if form == "gif" else replay.png())
    if not files:
        replay = Replay(open_recording(args.folder))
        with Window("replay") as window:
            replay.play(window)
    trial = replay.recording.trial
    saved = "".join(f" Saved {path}" for path in files.values())
    print_summary(args, {f"{trial.unit}s": trial.done, **files}, f"Replayed {trial.done} {trial.unit}s.{saved}")


if __name__ == "__main__":
    run_command(main)
