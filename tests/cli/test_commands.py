import json
import os
import subprocess
import sys

import pytest

from lookout.cli import COMMANDS
from tests.support.site import Reply
from tests.support.watching import pricing


def lines(result):
    return [json.loads(line) for line in result.stdout.splitlines()]


@pytest.mark.parametrize("name", [name for group in COMMANDS.values() for name in group])
def test_each_command_has_help(lookout, name):
    assert "Usage:" in lookout(name, "--help").stdout


def imported_by(lookout, *args):
    command = [sys.executable, "-X", "importtime", "-m", "lookout", "--config", lookout.path, *args]
    report = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    return {line.rpartition("|")[2].strip().partition(".")[0] for line in report.splitlines()}


def test_heavy_libraries_are_imported_only_when_needed(watcher, lookout):
    watcher.check(pricing())
    rare = {"apprise", "playwright", "pypdf", "feedparser", "yaml", "starlette", "tomlkit", "apscheduler"}
    assert not imported_by(lookout, "--help") & {*rare, "sqlalchemy", "httpx", "lxml", "rich"}
    assert not imported_by(lookout, "list") & {*rare, "httpx", "lxml", "rich"}
    assert not imported_by(lookout, "check") & {*rare, "lxml", "rich"}


def test_add_without_a_scheme_shows_what_was_read_and_leaves_the_baseline_to_the_first_check(lookout, site):
    site["/pricing"] = pricing()
    added = lookout("add", f"127.0.0.1:{site.port}/pricing", "--name", "plans", "--header", "X-Team: blue")
    assert "$49 a month" in added.stdout
    assert site.hits("/pricing")[0].headers["X-Team"] == "blue"
    assert lines(lookout("check", "--json")) == [
        {"watch": "plans", "status": "baseline", "error": None, "alerts": []}
    ]
    assert "already watched" in lookout("add", site.url("/pricing")).stderr


def test_add_makes_a_configuration_on_first_use(site, private_home):
    site["/"] = pricing()
    lookout = [sys.executable, "-m", "lookout"]
    subprocess.run([*lookout, "list"], check=True)
    path = private_home / ".config/lookout/lookout.toml"
    assert path.stat().st_mode & 0o077 == path.with_name("lookout.db").stat().st_mode & 0o077 == 0


def test_add_warns_of_a_schedule_that_cannot_fit_and_of_a_page_that_fails(lookout, site):
    lookout.path.write_text('[settings]\nhost_delay = "1.2s"\n[defaults]\nrobots = false\n')
    said = lookout("add", site.url("/gone"), "--every", "1s").stderr
    assert "cannot fit" in said
    assert "404" in said


@pytest.mark.parametrize(
    ("args", "cause"),
    [
        (["add", "ftp://127.0.0.1/x"], "http"),
        (["add", "127.0.0.1/x", "--every", "often"], "often"),
        (["add", "127.0.0.1/x", "--select", "p["], "p["),
        (["add", "127.0.0.1/x", "--ignore", "("], "ignore"),
        (["add", "127.0.0.1/x", "--header", "nocolon"], "colon"),
        (["add", "127.0.0.1/x", "--detector", "adaptve"], "adaptive"),
        (["check", "pgae"], "Did you mean 'page'"),
        (["history", "nothing"], "no watch"),
        (["diff", "page", "99999999999999999999"], "no check"),
        (["remove", "page", "nothing"], "no watch"),
        (["preview", "missing.html"], "no URL, file or watch"),
        (["lsit"], "Did you mean 'list'"),
    ],
)
def test_bad_input_names_its_cause_and_changes_nothing(watcher, lookout, args, cause):
    before = lookout.path.read_text()
    assert cause in lookout(*args, status=2).stderr
    assert lookout.path.read_text() == before


def test_check_json_holds_json_only_and_one_failure_stops_no_other(watcher, lookout, site):
    watcher.configure(tables=f'[[watch]]\nname = "gone"\nurl = "{site.url("/gone")}"')
    site["/page"] = pricing()
    lookout("check", status=1)
    site["/page"] = pricing(59)
    result = lookout("check", "--json", status=1)
    page, gone = lines(result)
    assert (page["status"], gone["status"]) == ("changed", "failed")
    assert list(page["alerts"][0]) == ["id", "watch", "url", "kind", "at", "summary", "edits"]
    assert lines(lookout("alerts", "--json")) == page["alerts"]
    assert "[-$49-]{+$59+} a month" in result.stderr


def test_alerts_that_nobody_saw_are_in_the_shell_snippet_until_they_are_read(watcher, lookout, site):
    snippet = lookout("alerts", "--snippet").stdout

    def greeting():
        return subprocess.run(["sh", "-c", snippet], capture_output=True, text=True, check=True).stdout

    assert greeting() == ""
    watcher.kinds(pricing(), pricing(59))
    watcher.deliver()
    assert "1 unread alert" in greeting()
    assert "page: Pro plan: $49 → $59" in greeting()
    assert "unread" in lookout("alerts").stdout
    assert greeting() == lookout("alerts", "--unread").stdout == ""
    assert "$59" in lookout("alerts").stdout


def test_history_diff_and_list_explain_what_was_held_back(watcher, lookout):
    watcher.kinds(
        pricing(), pricing(views=101), pricing(59, views=102), Reply("", 500), pricing(39, views=102)
    )
    first, noise, change, failure, _ = lines(lookout("history", "page", "--json"))
    assert [edit["noise"] for edit in noise["edits"]] == ["counter"]
    assert "500" in failure["summary"]
    assert "held back, counter" in lookout("history", "page").stdout
    shown = lookout("diff", "page", change["id"]).stdout
    assert "[-$49-]{+$59+} a month" in shown
    assert "counter: [-101-]{+102+} views" in shown
    assert "{+$39+}" in lookout("diff", "page").stdout
    assert "[-100-]{+102+}" in lookout("diff", "page", first["id"], change["id"]).stdout
    assert "{+$59+}" in lookout("diff", lines(lookout("alerts", "--json"))[0]["id"]).stdout
    [row] = lines(lookout("list", "--json"))
    assert (row["health"], row["alerts_sent"], row["held_back"]) == ("ok", 2, 1)


def test_history_charts_a_price(watcher, lookout):
    data = '{"@type":"Product","offers":{"price":%d,"priceCurrency":"USD"}}'
    product = f'<script type="application/ld+json">{data}</script>'
    watcher.kinds(*(pricing(price, product % price) for price in (49, 59, 39)))
    assert "▅█▁  now 39.00 USD; low 39.00, high 59.00" in lookout("history", "page").stdout


def test_pause_rename_and_remove_keep_history_until_it_is_forgotten(watcher, lookout, site):
    watcher.check(pricing())
    lookout("pause", "page")
    assert lookout("check", "--json").stdout == ""
    assert lines(lookout("list", "--json"))[0]["next_check"] is None
    lookout("resume", "page")
    lookout("rename", "page", "plans")
    site["/page"] = pricing(59)
    assert lines(lookout("check", "--json"))[0]["status"] == "changed"
    lookout("remove", "plans")
    assert lookout("list", "--json").stdout == ""
    assert len(lines(lookout("history", "plans", "--json"))) == 2
    lookout("remove", "plans", "--forget")
    lookout("history", "plans", status=2)
    assert lookout("alerts", "--json").stdout == ""


def test_preview_stores_nothing_and_takes_a_file(lookout, site, tmp_path):
    site["/page"] = pricing()
    (tmp_path / "saved.html").write_text(pricing())
    fetched, saved = (
        lines(lookout("preview", each, "--json"))[0] for each in (site.url("/page"), tmp_path / "saved.html")
    )
    assert fetched == saved
    assert (saved["title"], saved["blocks"][0]["role"]) == ("Pricing", "navigation")
    assert "navigation: Home" in lookout("preview", site.url("/page")).stdout
    assert not (tmp_path / "lookout.db").exists()


def test_page_text_stays_text_even_on_an_ascii_terminal(watcher, lookout, site):
    watcher.check(pricing())
    site["/page"] = pricing(extra="<p>It’s [red]true[/red] that a &lt; b \x1b[2J now :smile:</p>")
    environment = os.environ | {"PYTHONIOENCODING": "ascii", "LC_ALL": "C"}
    for args in (["check"], ["alerts"], ["diff", "page"], ["history", "page"], ["preview", "page"]):
        process = lookout.start(*args, env=environment)
        out, err = process.communicate()
        assert process.returncode == 0, err
        assert "[red]true[/red] that a < b" in out
        assert "\x1b" not in out


def test_the_gate_holds_only_its_own_watches_and_says_so_once(watcher, lookout, site):
    watcher.configure('detector = "raw-hash"')
    for command in ("check", "run"):
        refusal = lookout(command, status=2).stderr
        assert "precision" in refusal
        assert "gate = false" in refusal
    watcher.configure('detector = "raw-hash"', f'[[watch]]\nname = "good"\nurl = "{site.url("/page")}"')
    told = []
    for price in (49, 59, 69):
        site["/page"] = pricing(price)
        told += [
            (a["watch"], a["kind"]) for each in lines(lookout("check", "--json")) for a in each["alerts"]
        ]
    assert told == [("page", "failing"), ("good", "change"), ("good", "change")]
    assert len(lines(lookout("history", "page", "--json"))) == 3
    watcher.configure('detector = "raw-hash"\ngate = false')
    assert watcher.kinds(pricing(79)) == [["change"]]


def test_check_says_when_a_selector_watches_nothing(watcher, lookout, site):
    watcher.configure('always = "#downloads"')
    site["/page"] = pricing()
    assert "'#downloads' matches nothing" in lookout("check").stderr


def test_config_after_the_command_is_told_where_it_belongs(lookout):
    assert "before the command" in lookout("list", "--config", "x.toml", status=2).stderr


def test_list_finds_a_tag_in_any_letter_case(watcher, lookout):
    watcher.configure('tags = ["Shop"]')
    assert [each["name"] for each in lines(lookout("list", "--tag", "SHOP", "--json"))] == ["page"]
