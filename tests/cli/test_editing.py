import json
import shlex
import sys
import tomllib

import pytest
from click.testing import CliRunner

from lookout.cli import cli

TWO = """
[[watch]]
name = "flats"  # the east side
url = "http://127.0.0.1:9/flats?page=1"
tags = ["home"]

[[watch]]
name = "every"
url = "http://127.0.0.1:9/other"
cron = "@daily"
tags = ["home"]
"""


def written(lookout):
    return tomllib.loads(lookout.path.read_text())["watch"]


@pytest.mark.parametrize(
    ("pairs", "value"),
    [
        (["price_below=39.5"], 39.5),
        (["every=15m"], "15m"),
        (["back_in_stock=true"], True),
        (["added_contains=2027"], "2027"),
        (["added_contains=true # story"], "true # story"),
        (["select=a[href='x=y']"], "a[href='x=y']"),
        (['added_lacks=["a", "b"]', "added_lacks=c"], ["a", "b", "c"]),
        (['headers={Accept = "text/html"}'], {"Accept": "text/html"}),
    ],
)
def test_a_value_is_toml_or_else_text(lookout, pairs, value):
    lookout.configure(TWO)
    lookout("set", "http://127.0.0.1:9/flats?page=1", *pairs)
    assert written(lookout)[0][pairs[0].partition("=")[0]] == value
    assert "# the east side" in lookout.path.read_text()


def test_several_watches_by_name_or_tag(lookout):
    lookout.configure(TWO)
    lookout("set", "--tag", "HOME", "every=2h", "price_below=9")
    assert [(each["every"], each.get("cron")) for each in written(lookout)] == [("2h", None)] * 2
    lookout("unset", "every", "flats", "every")
    lookout("unset", "--tag", "home", "price_below", "tags")
    assert [list(each) for each in written(lookout)] == [["name", "url"]] * 2


@pytest.mark.parametrize(
    ("args", "cause"),
    [
        ("set flats", "what to set"),
        ("set every=1h", "Name a watch"),
        ("set flats flat every=1h", "no watch named 'flat'"),
        ("set flats price_belw=1", "price_below"),
        ("set flats every=1h price_below=cheap", "not an amount"),
        ("set flats require=both", "any, all"),
        ("set flats added_contains=[1]", "must be text"),
        ("set --tag work every=1h", "tag 'work'"),
        ("set --tag home name=x", "one name"),
        ("unset flats", "what to unset"),
        ("unset flats evry", "every"),
        ("unset flats url", "cannot do without"),
        ("add 127.0.0.1:9/x --set every", "KEY=VALUE"),
        ("add 127.0.0.1:9/x --price-below cheap", "not an amount"),
        ("show flats", "no stored page"),
    ],
)
def test_a_mistake_changes_nothing(lookout, args, cause):
    lookout.configure(TWO)
    before = lookout.path.read_text()
    assert cause in lookout(*args.split(), status=2).stderr
    assert lookout.path.read_text() == before


def editor_that_replaces(monkeypatch, old, new):
    code = f"import sys, pathlib; p = pathlib.Path(sys.argv[1]); p.write_text(p.read_text().replace({old!r}, {new!r}))"  # noqa: E501
    monkeypatch.setenv("VISUAL", shlex.join([sys.executable, "-c", code]))


def test_edit_saves_only_a_sound_file_and_can_mend_a_broken_one(lookout, monkeypatch):
    lookout.configure(TWO)
    editor_that_replaces(monkeypatch, "@daily", "often")
    assert "Nothing was saved" in lookout("edit", status=2).stderr
    assert written(lookout)[1]["cron"] == "@daily"
    assert "often" in lookout.path.with_name("lookout.toml.rejected").read_text()
    lookout.configure(TWO.replace("cron", "corn"))
    editor_that_replaces(monkeypatch, "corn", "cron")
    lookout("edit")
    assert written(lookout)[1]["cron"] == "@daily"


@pytest.mark.parametrize(
    ("typed", "offered"),
    [("sh", ["show"]), ("show f", ["flats"]), ("check flats e", ["every"]), ("set flats req", ["require="])],
)
def test_completion(lookout, typed, offered):
    lookout.configure(TWO)
    words = f"lookout --config {lookout.path} {typed}"
    env = {"_LOOKOUT_COMPLETE": "bash_complete", "COMP_WORDS": words, "COMP_CWORD": str(words.count(" "))}
    lines = CliRunner().invoke(cli, env=env, prog_name="lookout").stdout.split()
    assert [line.removeprefix("plain,") for line in lines] == offered


def flats(**prices):
    cards = (
        f"<li><h3><a href='/flat/{name}'>{name} Street flat</a></h3><p class='price'>€{price}</p></li>"
        for name, price in ({"Ash": 1000, "Bay": 1100, "Elm": 1200, "Oak": 1300} | prices).items()
        if price
    )
    return f"<title>Flats</title><main><h1>Flats</h1><ul>{''.join(cards)}</ul></main>"


def test_add_shows_the_list_and_takes_conditions(lookout, site):
    site["/"] = flats(Ash=850)
    added = lookout("add", site.url("/"), "--name", "flats", "--price-below", "900", "--set", "every=2h")
    assert f"Page type: a list of 4 items\n  Ash Street flat  {site.url('/flat/Ash')}" in added.stdout
    assert "Already met: Ash Street flat: €850, below €900" in added.stderr
    assert (written(lookout)[0]["price_below"], written(lookout)[0]["every"]) == (900, "2h")
    page = json.loads(lookout("preview", "flats", "--json").stdout)
    assert (page["purpose"], page["items"][0]) == (
        "list",
        {"title": "Ash Street flat", "link": site.url("/flat/Ash"), "text": "Ash Street flat\n€850"},
    )


def test_add_says_that_a_condition_cannot_fire(lookout, site):
    site["/"] = "<h1>Terms</h1><p>We keep your data for thirty days.</p>"
    assert "cannot fire" in lookout("add", site.url("/"), "--back-in-stock").stderr


def test_what_a_condition_held_back_is_not_called_noise(lookout, site):
    site["/"] = flats()
    lookout("add", site.url("/"), "--name", "flats", "--price-below", "900")
    lookout("check")
    site["/"] = flats(Yew=2000)
    for args in (["check"], ["history", "flats"], ["list"], ["diff", "flats"]):
        shown = " ".join(lookout(*args).stdout.lower().split())
        assert "held back by a condition" in shown
        assert "noise" not in shown
    assert json.loads(lookout("history", "flats", "--json").stdout.splitlines()[-1])["status"] == "noise"


def test_an_alert_reads_like_the_list(lookout, site):
    site["/"] = flats()
    lookout("add", site.url("/"), "--name", "flats")
    lookout("check")
    site["/"] = flats(Ash=None, Bay=990, Yew=700)
    lines = [line.strip() for line in lookout("check").stdout.splitlines() if line.startswith("    ")]
    assert lines == [
        f"+ Yew Street flat  {site.url('/flat/Yew')}",
        "€700",
        f"~ Bay Street flat  {site.url('/flat/Bay')}",
        "[-€1100-]{+€990+}",
        f"- Ash Street flat  {site.url('/flat/Ash')}",
    ]


def test_show_gives_any_version_with_secrets_masked(lookout, site, monkeypatch):
    monkeypatch.setenv("KEY", "s3cret-key-41")
    lookout.configure(f'[[watch]]\nname = "w"\nurl = "{site.url("/")}"\nheaders = {{ X-Key = "${{KEY}}" }}')
    for word in ("packed", "shipped"):
        site["/"] = f"<h1>Order</h1><p>It is {word}.</p><p>Your key is s3cret-key-41</p>"
        lookout("check")
    first = json.loads(lookout("history", "w", "--json").stdout.splitlines()[0])["id"]
    assert lookout("show", "w").stdout == "Order\nIt is shipped.\nYour key is ***\n"
    assert "packed" in json.loads(lookout("show", "w", first, "--json").stdout)["text"]
    raw = lookout("show", "w", first, "--raw").stdout
    assert raw == "<h1>Order</h1><p>It is packed.</p><p>Your key is ***</p>"


def test_adding_a_page_again_with_a_schedule_reschedules_its_watch(lookout, site):
    site["/"] = flats(Ash=850)
    for options in (("--cron", "@daily"), ("--every", "15m")):
        lookout("add", site.url("/"), *options)
    assert [(each.get("every"), each.get("cron")) for each in written(lookout)] == [("15m", None)]


def test_preview_says_when_a_condition_is_not_met_yet(lookout, site):
    site["/"] = flats(Ash=850)
    assert "No condition is met yet" in lookout("preview", site.url("/"), "--price-below", "10").stderr
    assert "condition" not in lookout("preview", site.url("/")).stderr


@pytest.mark.parametrize(("main", "is_hinted"), [("<div id=app></div>", True), ("<p>Open today</p>", False)])
def test_preview_suggests_the_browser_for_an_empty_main_part(lookout, site, main, is_hinted):
    site["/"] = f"<p>Welcome to the lamp shop</p><main>{main}</main><script src=/app.js></script>"
    assert ("browser = true" in lookout("preview", site.url("/")).output) == is_hinted
