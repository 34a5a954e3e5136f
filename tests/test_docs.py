"""The manual covers every command and option, its examples run, and its links lead somewhere."""

import json
import re
import shlex
import textwrap
from pathlib import Path

import click
import pytest

from lookout import config
from lookout.cli import cli
from tests.support.watching import pricing

ROOT = Path(__file__).resolve().parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md")), *ROOT.glob("[bc]*/README.md")]


def text_of(page):
    return page.read_text(encoding="utf-8")


def commands_in(group, prefix=""):
    context = click.Context(group)
    for name in group.list_commands(context):
        command = group.get_command(context, name)
        if isinstance(command, click.Group):
            yield from commands_in(command, f"{prefix}{name} ")
        else:
            yield prefix + name, command


def test_each_command_has_a_row_with_exactly_its_options():
    reference = text_of(ROOT / "docs/commands.md").splitlines()
    for name, command in commands_in(cli):
        row = next((line for line in reference if re.match(rf"\| `{name}[ `]", line)), None)
        assert row, name
        spellings = (each for param in command.params for each in (*param.opts, *param.secondary_opts))
        options = {each for each in spellings if each.startswith("--")}
        assert set(re.findall(r"--[a-z][a-z-]*", row)) == options, name


def test_the_readme_lists_every_page():
    readme = text_of(ROOT / "README.md")
    assert [page.name for page in ROOT.glob("docs/*.md") if f"(docs/{page.name})" not in readme] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_links_lead_to_a_file_and_a_heading(page):
    prose = re.sub(r"```.*?```|`[^`]*`", "", text_of(page), flags=re.DOTALL)
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", text_of(target), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings]


def configurations():
    """Each TOML block that starts with a table. One that starts with a key is only a part of a file."""
    for page in PAGES:
        for number, block in enumerate(re.findall(r"```toml\n(.*?)```", text_of(page), re.DOTALL), 1):
            if re.match(r"(\s*#.*\n)*\s*\[", block):
                yield pytest.param(textwrap.dedent(block), id=f"{page.relative_to(ROOT)}-{number}")


@pytest.mark.parametrize("example", list(configurations()))
def test_each_example_of_a_configuration_loads(example, tmp_path, monkeypatch):
    for name in re.findall(r"\$\{(\w+)\}", example):
        monkeypatch.setenv(name, "a-secret")
    for name in re.findall(r'detector = "(.*\.py)"', example):
        (tmp_path / name).touch()
    for name in re.findall(r'corpus = "(.*?)"', example):
        (tmp_path / name).mkdir()
    path = tmp_path / "lookout.toml"
    path.write_text(example, encoding="utf-8")
    loaded = config.load(path)
    assert len(loaded.watches) == example.count("[[watch]]")
    assert len(loaded.channels) == example.count("[[notify]]")
    problems = [each.problem for each in (*loaded.watches.values(), *loaded.channels)]
    assert not any([*problems, loaded.heartbeat_problem])


def shell_examples():
    for page in PAGES:
        for number, block in enumerate(re.findall(r"```sh\n(.*?)```", text_of(page), re.DOTALL), 1):
            if commands := re.findall(r"^(?:scripts/)?lookout ([^#>\n]*)", block, re.MULTILINE):
                yield pytest.param(commands, id=f"{page.relative_to(ROOT)}-{number}")


@pytest.mark.parametrize("commands", list(shell_examples()))
def test_each_example_of_a_command_runs(commands, lookout, site, tmp_path, private_home, monkeypatch):
    """On a watch that has had one alert. A command that never ends, or installs a service, is only parsed."""
    site["/"] = "{}"
    lookout.configure(f'[[watch]]\nname = "flats"\nurl = "{site.url("/flats")}"')
    for price in (49, 59):
        site["/flats"] = site["/pricing"] = site["/kettle"] = pricing(price, views=price)
        lookout("check")
    monkeypatch.chdir(tmp_path)
    Path("index.html").write_text(pricing())
    (private_home / ".config/urlwatch").mkdir(parents=True)
    (private_home / ".config/urlwatch/urls.yaml").write_text(f"url: {site.url('/kettle')}")
    stand_ins = {
        "example.com": site.origin,
        "ntfys://ntfy.sh/my-secret-topic": f"ntfy://127.0.0.1:{site.port}/topic?mode=private",
        "a3f09c41d27b": json.loads(lookout("alerts", "--json").stdout)["id"],
        "label 41": "label 2",
        "public/*.html": "index.html",
        "~": str(private_home),
    }
    for command in commands:
        for shown, real in stand_ins.items():
            command = command.replace(shown, real)
        name, *arguments = shlex.split(command)
        if name in ("demo", "run", "serve", "service"):
            parsed = dict(commands_in(cli))[f"service {arguments.pop(0)}" if name == "service" else name]
            parsed.make_context(name, arguments)
        else:
            lookout(name, *arguments, input="y\n")
