"""The docs' commands and examples, run as written."""

import contextlib
import functools
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

from docs import make_settings
from tandem.__main__ import COMMANDS
from tests.helpers import ROOT, background, command

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]


def blocks(page, language):
    return re.findall(rf"^ *```{language}\n(.*?)^ *```", page.read_text(encoding="utf-8"), re.M | re.S)


def pages_with(language):
    return pytest.mark.parametrize(
        "page", [page for page in PAGES if blocks(page, language)], ids=lambda page: f"{page.parent.name}/{page.stem}"
    )


@functools.cache
def help_of(module):
    done = command(module, "--help", cwd=ROOT)
    assert done.returncode == 0, done.stderr
    return done.stdout


@pages_with("sh")
@pytest.mark.slow
def test_the_commands_run(page):
    for text in blocks(page, "toml") + blocks(page, "xml"):
        if named := re.match(r" *(?:#|<!--) (\S+\.(?:toml|xml))\b", text):
            Path(named[1]).write_text(text, encoding="utf-8")
    with contextlib.ExitStack() as servers:
        for line in "".join(blocks(page, "sh")).replace("\\\n", "").splitlines():
            program, *words = shlex.split(line)
            words = ["-m", "tandem", *words] if program == "tandem" else words
            if program == "make":  # these started this very test
                assert f"\n{words[0]}:" in (ROOT / "Makefile").read_text(encoding="utf-8")
            elif {"robot.serve", "serve"} & set(words):
                assert "listening" in servers.enter_context(background(sys.executable, *words)).stdout.readline()
            else:
                done = command(*words[1:], stdin=subprocess.DEVNULL)
                assert done.returncode == 0, f"{line}\n{done.stderr}"


def test_every_command_can_be_pasted_into_cmd_powershell_zsh_and_bash():
    for page in PAGES:
        lines = "".join(blocks(page, "sh") + blocks(page, "text")).splitlines()
        lines += re.findall(r"`([^`\n]+)`", page.read_text(encoding="utf-8"))
        for line in filter(re.compile(r" *(tandem|python|uv|make|pipx?) ").match, lines):
            unquoted = re.sub(r'"[^"$`!%]*"|\[--[\w-]+\]', "", line)
            assert not re.search(r"""[#*?<>|&;$'"\\(){}\[\]]""", unquoted), f"{page.name}: {line}"


@pages_with("python")
@pytest.mark.slow
def test_the_examples_run(page):
    for number, text in enumerate(blocks(page, "python")):
        Path(f"example{number}.py").write_text(text, encoding="utf-8")
        done = command(f"example{number}")
        assert done.returncode == 0, done.stderr


def test_every_option_and_link_exists():
    for page in PAGES:
        text = page.read_text(encoding="utf-8")
        named = re.findall(r"python -m ((?:brain|robot|hw|sim|deploy)[\w.]*\w|deploy)([^`\n]*)", text)
        named += [
            (COMMANDS[name][0], rest) for name, rest in re.findall(r"(?:^ *|`)tandem ([a-z]+)([^`\n]*)", text, re.M)
        ]
        for module, rest in named:
            assert [word for word in re.findall(r" (--[a-z-]+)", rest) if word not in help_of(module)] == [], page
        for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", text):
            linked = page.parent / target if target else page
            assert linked.exists() and (not anchor or anchor in anchors_of(linked)), f"{page}: {target}#{anchor}"


def anchors_of(page):
    headings = re.findall(r"^#+ (.+)", page.read_text(encoding="utf-8"), re.M)
    return [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]


def test_the_readme_leads_to_every_page():
    readme = PAGES[0].read_text(encoding="utf-8")
    assert [page for page in PAGES[1:] if f"({page.relative_to(ROOT).as_posix()})" not in readme] == []


def test_the_settings_page_is_up_to_date():
    assert make_settings.PAGE.read_text(encoding="utf-8") == make_settings.page()
