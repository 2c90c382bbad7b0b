"""Writes settings.md from the settings themselves: python -m docs.make_settings"""

from __future__ import annotations

import json
from pathlib import Path

from brain.lookup import meaning, topics
from hw.support.settings import Setting, allowed

PAGE = Path(__file__).with_name("settings.md")
INTRODUCTION = """\
# Settings

<!-- Made by `python -m docs.make_settings`. Edit the settings, not this page. -->

These are the twenty that people change. `tandem settings` lists the topics of all the others, and finds any by a word:

```sh
tandem settings rover
tandem settings battery
```

Change one with `--set NAME=VALUE`, or several with `--config FILE`, which takes a TOML file or a run's `settings.json`.
`--set rewards.bump=-10` changes one key of a table. Options beat `--set`, which beats the file.
Give a served robot's settings to `tandem serve`.
Each [constant in a task's file](your-own.md#constants-are-settings) is a setting too.

| Name | Default | Allowed | Meaning |
|---|---|---|---|
"""


def row_of(setting: Setting) -> str:
    default = "" if setting.default is None else f"`{json.dumps(setting.default)}`"
    return f"| `{setting.name}` | {default} | {allowed(setting)} | {meaning(setting)} |\n"


def page() -> str:
    return INTRODUCTION + "".join(map(row_of, topics()["common"].settings))


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8", newline="\n")
