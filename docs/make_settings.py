"""Writes settings.md from the settings themselves: python -m docs.make_settings"""

from __future__ import annotations

import json
from pathlib import Path
from typing import Any

from brain.lookup import meaning, topics
from hw.support.settings import allowed

PAGE = Path(__file__).with_name("settings.md")
LEFT_TO_THE_COMMAND = "bodies gymnasium arm shake study driving assist neural plan dock transfer"
INTRODUCTION = """\
# Settings

<!-- Made by `python -m docs.make_settings`. Edit the settings, not this page. -->

This page has the settings of the EV3 rover and its simulator. `tandem settings` also has [the others](#other-topics),
and finds any of them by a word:

```sh
tandem settings battery
```

Change one with `--set NAME=VALUE`, or several with `--config FILE`, which takes a TOML file or a run's `settings.json`.
`--set rewards.bump=-10` changes one key of a table. Options beat `--set`, which beats the file.
Give a served robot's settings to `tandem serve`.
Each [constant in a task's file](your-own.md#constants-are-settings) is a setting too.

A setting is described once. A later section repeats it only if its default differs there.
"""


def page() -> str:
    lines, known, others = [INTRODUCTION], topics(), LEFT_TO_THE_COMMAND.split()
    described: dict[tuple[str, str], Any] = {}
    for title, settings in [topic for name, topic in known.items() if name not in others]:
        lines += [f"## {title}\n", "| Name | Default | Allowed | Meaning |", "|---|---|---|---|"]
        for setting in settings:
            key = (setting.name, setting.help)
            shown = "" if setting.default is None else f"`{json.dumps(setting.default)}`"
            if key not in described:
                described[key] = setting.default
                lines.append(f"| `{setting.name}` | {shown} | {allowed(setting)} | {meaning(setting)} |")
            elif described[key] != setting.default:
                lines.append(f"| `{setting.name}` | {shown} | | As above. |")
        lines.append("")
    lines += ["## Other topics\n", "| Settings of | Type |", "|---|---|"]
    lines += [f"| {known[name].title} | `tandem settings {name}` |" for name in others]
    return "\n".join([*lines, ""])


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8", newline="\n")
