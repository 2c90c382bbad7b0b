"""Task and learner files as a brick's Python 3.5 can run them. What it cannot is refused here, on the laptop."""

from __future__ import annotations

import ast
from collections.abc import Collection

from brain.files.script import Script
from deploy.lower import TOO_NEW, lower

_MODULES = (
    *("bisect", "collections", "copy", "enum", "fractions", "functools", "heapq", "itertools", "json", "math"),
    *("operator", "os", "random", "re", "statistics", "string", "sys", "time", "typing", "__future__"),
)
_NEWER_NAMES = {
    "math": (
        "tau",
        "dist",
        "prod",
        "isqrt",
        "comb",
        "perm",
        "lcm",
        "cbrt",
        "exp2",
        "remainder",
        "sumprod",
        "nextafter",
    ),
    "random": ("choices", "randbytes", "binomialvariate"),
    "statistics": ("fmean", "geometric_mean", "harmonic_mean", "multimode", "quantiles", "NormalDist"),
    "itertools": ("pairwise", "batched"),
    "functools": ("cache", "cached_property"),
}
_NEWER_METHODS = ("removeprefix", "removesuffix", "bit_count", "isascii")


def for_brick(script: Script, bundled: Collection[str]) -> str:
    """Its lines keep their numbers unless it has annotations or classes. `bundled` are the paths of our own files."""
    for node in ast.walk(script.tree):
        lack = _lacking(node, bundled)
        if lack:
            raise script.mistake(getattr(node, "lineno", None), f"A brick's Python 3.5 has no {lack}. Do without it.")
    if any(map(_needs_rewriting, ast.walk(script.tree))):
        return lower(script.text)
    lines = [line.encode() for line in script.text.split("\n")]
    for node in sorted(_newer_literals(script.tree, script.text), key=_start, reverse=True):
        first, last = node.lineno - 1, (node.end_lineno or node.lineno) - 1
        lowered = "(" + lower(f"_ = {ast.unparse(node)}").strip().removeprefix("_ = ") + "\n" * (last - first) + ")"
        whole = lines[first][: node.col_offset] + lowered.encode() + lines[last][node.end_col_offset :]
        lines[first : last + 1] = whole.split(b"\n")
    return b"\n".join(lines).decode()


def _lacking(node: ast.AST, bundled: Collection[str]) -> str:
    if isinstance(node, ast.Import):
        return next((alias.name for alias in node.names if not _is_there(alias.name, bundled)), "")
    if isinstance(node, ast.ImportFrom):
        module = node.module or "."
        newer = [f"{module}.{alias.name}" for alias in node.names if alias.name in _NEWER_NAMES.get(module, ())]
        return "".join(newer[:1]) if _is_there(module, bundled) else module
    if isinstance(node, ast.Attribute):
        newer_name = isinstance(node.value, ast.Name) and node.attr in _NEWER_NAMES.get(node.value.id, ())
        return ast.unparse(node) if newer_name or node.attr in _NEWER_METHODS else ""
    if isinstance(node, ast.FunctionDef) and node.args.posonlyargs:
        return "/ among parameters"
    return TOO_NEW.get(type(node), "")


def _is_there(module: str, bundled: Collection[str]) -> bool:
    path = module.replace(".", "/")
    return module.partition(".")[0] in _MODULES or f"{path}.py" in bundled or f"{path}/__init__.py" in bundled


def _needs_rewriting(node: ast.AST) -> bool:
    annotated = getattr(node, "annotation", None) or getattr(node, "returns", None)
    return bool(annotated) or (isinstance(node, ast.ImportFrom) and node.module in ("typing", "__future__"))


def _newer_literals(node: ast.AST, text: str) -> list[ast.expr]:
    """F-strings, and numbers like 1_000."""
    if isinstance(node, ast.JoinedStr):
        return [node]
    if isinstance(node, ast.Constant) and isinstance(node.value, int | float):
        return [node] if "_" in (ast.get_source_segment(text, node) or "") else []
    return [found for child in ast.iter_child_nodes(node) for found in _newer_literals(child, text)]


def _start(node: ast.expr) -> tuple[int, int]:
    return node.lineno, node.col_offset
