"""Channels without the file: the page, the API and `lookout notify`."""

import json
import socket
import tomllib

import pytest
from aiosmtpd.controller import Controller
from lxml import html

from tests.notify.conftest import Mailbox
from tests.support.site import Reply
from tests.support.watching import pricing

API = "/api/v1/channels"
SECRET = "s3cret-Path-77"


def stored(lookout):
    """The file's channels, and the lines of lookout.env."""
    variables = lookout.path.with_name("lookout.env")
    lines = variables.read_text().splitlines() if variables.exists() else []
    return tomllib.loads(lookout.path.read_text()).get("notify", []), lines


def test_mail_is_added_and_tested_on_the_page(web, lookout, monkeypatch):
    monkeypatch.setattr(socket, "getfqdn", lambda *_: "mail.localhost")
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    box, password = Mailbox(), "p@ss/w'o\"rd #%41 +?&"
    server = Controller(box, "127.0.0.1", port, authenticator=box.log_in, auth_require_tls=False)
    server.start()
    try:
        typed = {"to": "me+a@example.org", "server": f"127.0.0.1:{port}", "security": "none"}
        page = web.press(web.page("/channels"), "Add", **typed, user="me@example.org", password=password)
        assert "mail accepted the test alert" in web.press(page, "Send a test").text_content()
    finally:
        server.stop()
    assert (box.logins, box.letters[0]["To"]) == ([("me@example.org", password)], "me+a@example.org")
    assert "p%40ss" not in lookout.path.read_text() + web.get("/channels").text + web.get(API).text


@pytest.mark.parametrize(
    ("typed", "service"),
    [
        ({"service": "ntfy", "topic": SECRET, "server": "127.0.0.1:9", "token": "tk_abc"}, "ntfy"),
        ({"service": "telegram", "token": f"123456789:{SECRET}", "chat": "-100"}, "Telegram"),
        ({"service": "slack", "url": "https://hooks.slack.com/services/T1234/B1234/abcDEF123"}, "Slack"),
        ({"url": f"https://discord.com/api/webhooks/{'1' * 18}/{SECRET}"}, "Discord"),
        ({"webhook": f"http://127.0.0.1:9/{SECRET}"}, "Webhook"),
        ({"url": f"gotify://127.0.0.1:9/{SECRET}"}, "Gotify"),
    ],
)
def test_each_service_keeps_its_address_in_lookout_env(web, lookout, typed, service):
    added = web.post(API, json=typed)
    assert (added.status_code, added.json()["service"], added.json()["error"]) == (201, service, None)
    assert SECRET not in added.text + web.get("/channels").text + lookout.path.read_text()
    assert [len(each) for each in stored(lookout)] == [1, 1]
    assert "there already" in web.post(API, json=typed).json()["error"]
    assert web.delete(added.headers["location"]).status_code == 204
    assert stored(lookout) == ([], [])


@pytest.mark.parametrize(
    "typed",
    [
        {"command": ["true"]},
        {"Command": ["true"], "url": "json://127.0.0.1:9"},
        {"url": "json://127.0.0.1:9/${HOME}"},
        {"url": "json://127.0.0.1:9/%24%7BHOME%7D"},
        {"webhook": "${HOME}"},
        {"webhook": "http://127.0.0.1:9", "headers": {"X-A": "$${HOME}"}},
        {"webhook": "http://127.0.0.1:9", "name": "${HOME}"},
        {"url": "json://127.0.0.1:9/a'\nLOOKOUT_TOKEN=x"},
        {"url": "json://127.0.0.1:9/a\u2028LOOKOUT_TOKEN=x"},
        {"service": "webhook", "url": "http://127.0.0.1:9", "authorization": "a\rLOOKOUT_TOKEN=x"},
        {"url": "mailto://127.0.0.1:9?from=a@example.org&PGPpub=key.asc"},
        {"url": "mailto://127.0.0.1:9?from=a@example.org;%70gpprv=key.asc"},
        {"url": "tgram://123456789:abcdefg/1?template=lookout.env"},
        {"url": f"https://discord.com/api/webhooks/{'1' * 18}/{'t' * 64}?template=lookout.env"},
        {"url": "fcm://project/device?keyfile=lookout.env"},
        {"url": "SYSLOG://"},
        {"url": "macosx://"},
        {"url": "nonesuch://x"},
        {"url": ["json://127.0.0.1:9"]},
        {"service": {}},
        {},
    ],
)
def test_what_may_not_be_typed_changes_nothing(web, lookout, typed):
    assert web.post(API, json=typed).status_code == 400
    assert stored(lookout) == ([], [])


def test_a_bad_value_is_explained_beside_its_field_and_kept(web):
    typed = {"topic": "two words", "server": "127.0.0.1:9", "digest": "soon", "body": "{{ nope }}"}
    page = web.press(web.page("/channels?add=ntfy"), "Add", **typed)
    assert {name: page.forms[-1].fields[name] for name in typed} == typed
    assert page.xpath("//label[small[@role='alert']]/*[@aria-invalid]/@name") == ["topic", "digest", "body"]


def test_all_but_the_address_can_be_changed(web, lookout, site):
    site["/hook"] = "ok"
    web.post(API, json={"webhook": site.url("/hook"), "headers": {"X-Key": SECRET}, "digest": "08:00"})
    for key in ("webhook", "url", "headers", "command"):
        assert web.patch(f"{API}/webhook", json={key: site.url("/other")}).status_code == 400
    web.press(web.page("/channels"), "Save", name="a/b", tags="Shop, work", digest="", title="${{ watch }}")
    shown = web.get(f"{API}/a%2Fb").json()
    assert (shown["tags"], shown["digest"]) == (["shop", "work"], None)
    assert web.post(f"{API}/a%2Fb/test").json() == {"channel": "a/b", "delivered": True, "error": None}
    assert (site.requests[-1].headers["X-Key"], site.posted("/hook")[0]["title"]) == (SECRET, "$lookout-test")


@pytest.mark.parametrize("target", ['command = ["true"]', 'url = "tgram://123456789:abc/1?template=a.json"'])
def test_a_channel_that_names_a_program_or_file_stays_in_the_file(serve, lookout, target):
    web = serve(tables=f'[[notify]]\nname = "local"\n{target}')
    before = lookout.path.read_text()
    assert web.patch(f"{API}/local", json={"body": "x"}).status_code == 400
    assert web.delete(f"{API}/local").status_code == 400
    assert lookout.path.read_text() == before


def test_the_page_shows_what_waits_and_why(serve, watcher, site):
    web = serve(tables=f'[[notify]]\nname = "hook"\nwebhook = "{site.url(f"/{SECRET}")}"')
    site[f"/{SECRET}"] = Reply("", 401)
    web.check(pricing())
    web.check(pricing(59))
    watcher.deliver()
    page = web.page("/channels")
    card = " ".join(page.xpath("//article")[0].text_content().split())
    assert "1 alert waiting" in card and "401 Unauthorized; check its credentials" in card and "$59" in card
    assert SECRET not in html.tostring(page, encoding="unicode")
    site[f"/{SECRET}"] = "ok"
    web.press(page, "Try again now")
    watcher.deliver()
    assert web.get(f"{API}/hook").json()["waiting"] == 0


def test_a_mended_address_gets_the_undelivered_alerts(web, watcher, site):
    web.post(API, json={"webhook": site.url("/wrong")})
    web.check(pricing())
    web.check(pricing(59))
    watcher.deliver()
    site["/right"] = "ok"
    web.press(web.page("/channels"), "Remove this channel")
    web.press(web.page("/channels?add=webhook"), "Add", url=site.url("/right"))
    watcher.deliver()
    assert [alert["edits"][0]["after"] for alert in site.posted("/right")] == ["$59 a month"]


def test_the_commands(lookout, site):
    lookout.configure("")
    site[f"/{SECRET}"] = "ok"
    lookout("notify", "add", f"json://127.0.0.1:{site.port}/{SECRET}", "--name", "phone", "--digest", "8:00")
    lookout("notify", "add", site.url("/missing"))
    assert SECRET not in lookout.path.read_text()
    assert lookout("notify", "list").stdout.splitlines() == [
        "phone: JSON, digest at 08:00, nothing waiting",
        "webhook: Webhook, nothing waiting",
    ]
    assert lookout("notify", "test", "phone").stdout == "phone accepted the test alert.\n"
    assert "webhook answered 404" in lookout("notify", "test", status=1).stdout
    assert "Did you mean 'phone'" in lookout("notify", "remove", "phon", status=2).stderr
    lookout("notify", "remove", "phone")
    assert json.loads(lookout("notify", "list", "--json").stdout)["name"] == "webhook"
    assert SECRET not in str(stored(lookout))


def test_removing_a_channel_renames_no_other_and_keeps_the_users_variables(lookout):
    lookout.configure(
        '[[notify]]\nurl = "json://127.0.0.1:9/${A}"\n\n# Mine\n[[notify]]\nurl = "json://127.0.0.1:9"'
    )
    lookout.path.with_name("lookout.env").write_text("A=b\n")
    lookout("notify", "remove", "json")
    assert stored(lookout) == ([{"url": "json://127.0.0.1:9", "name": "json-2"}], ["A=b"])
    assert "# Mine" in lookout.path.read_text()
