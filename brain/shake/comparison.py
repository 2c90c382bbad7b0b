"""The data set's comparison table, as CSV and Markdown. Scripts rely on its row and column names."""

from __future__ import annotations

import re
from collections.abc import Mapping

import numpy as np

from hw.support.tables import csv_text

Series = Mapping[str, np.ndarray]  # by column of episodes.csv: an array of runs by episodes


def comparison_rows(conditions: Mapping[str, Series]) -> list[list[str]]:
    def row(metric: str, column: str, last: int, text: str, sign: int = 1) -> list[str]:
        values = {name: series[column][:, -last:] for name, series in conditions.items()}
        cells = [text.format(each.mean(), each.std(ddof=min(1, each.size - 1))) for each in values.values()]
        return [metric, *cells, max(values, key=lambda name: sign * values[name].mean())]

    advice = [f"{series['human_intervened'].sum():.0f}" for series in conditions.values()]
    return [
        ["Metric", *conditions, "Better"],
        row("Final accumulated reward (mean ± sd)", "accumulated_reward", 1, "{:.2f} ± {:.2f}"),
        row("Mean episode reward", "total_reward", 0, "{:.2f}"),
        row("Mean episode time (sec) ↓", "time_seconds", 0, "{:.2f}", sign=-1),
        row("Success rate (%)", "success_flag", 0, "{:.1%}"),
        row("Last 10 episodes mean reward", "total_reward", 10, "{:.2f}"),
        row("Last 10 episodes mean time (sec) ↓", "time_seconds", 10, "{:.2f}", sign=-1),
        ["Human interventions (total, CQ only)", *advice, "—"],
    ]


def comparison_files(conditions: Mapping[str, Series]) -> dict[str, str]:
    header, *rows = comparison_rows(conditions)
    lines = [
        "| " + " | ".join(re.sub(r"([|<>\\`\[\]])", r"\\\1", cell) for cell in row) + " |" for row in [header, *rows]
    ]
    lines.insert(1, "|---|" + "---:|" * len(conditions) + ":---:|")
    return {"comparison_table.csv": csv_text([header, *rows]), "comparison_table.md": "\n".join(lines) + "\n"}
