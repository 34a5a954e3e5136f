import email
import email.policy
import json
import logging
import re
import socket
import subprocess
import sys
import threading

import pytest
import requests
from aiosmtpd.controller import Controller

from lookout import notify
from lookout.model.detection import Edit
from tests.support.site import Reply

AWKWARD = "a < b <script>x</script> [red] @everyone <!channel> <@123> [x](http://x.example) \x1b[31m"
CHATS = {
    "discord": ("discord://" + "1" * 18 + "/" + "t" * 64, "content", 2000),
    "telegram": ("tgram://123456789:abcdefg_hijklmnop/1234", "text", 4096),
    "mattermost": ("mmost://chat.example/" + "t" * 26, "text", 4000),
    "google": ("gchat://space/key/token", "text", 4000),
}


class Mailbox:
    def __init__(self):
        self.letters = []
        self.answer = "250 OK"

    async def handle_DATA(self, server, session, envelope):  # noqa: N802
        self.letters.append(email.message_from_bytes(envelope.content, policy=email.policy.default))
        return self.answer


@pytest.fixture
def mailbox(monkeypatch):
    monkeypatch.setattr(socket, "getfqdn", lambda *_: "mail.localhost")  # or both ends ask a name server
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    box = Mailbox()
    box.url = f"mailto://127.0.0.1:{port}?from=lookout@example.org&to=me@example.org"
    server = Controller(box, hostname="127.0.0.1", port=port)
    server.start()
    yield box
    server.stop()


@pytest.fixture
def wire(monkeypatch):
    """What would have gone to a service whose address is fixed. Nothing leaves the process."""
    bodies = []

    def answer(adapter, request, **options):
        bodies.append(json.loads(request.body))
        response = requests.Response()
        response.status_code, response._content, response.request = 200, b'{"ok": true}', request
        return response

    monkeypatch.setattr(requests.adapters.HTTPAdapter, "send", answer)
    monkeypatch.setattr("apprise.url.URLBase.throttle", lambda *args, **options: None)
    return bodies


def test_mail_reaches_a_real_server(mailbox, channel, alert):
    assert notify.send(channel("apprise", mailbox.url), [alert()]) is None
    (letter,) = mailbox.letters
    assert letter["Subject"] == "pricing: Pro plan: $49 → $59"
    assert letter.get_body(("plain",)).get_content().splitlines() == [
        "Pro plan: $49 → $59",
        "− Pro $49 a month",
        "+ Pro $59 a month",
        "https://shop.example/pricing",
    ]


def test_page_text_adds_no_header_and_no_markup_to_mail(mailbox, channel, alert):
    sent = alert("x\r\nBcc: other@example.org", [Edit(None, AWKWARD)])
    assert notify.send(channel("apprise", mailbox.url + "&format=html"), [sent]) is None
    (letter,) = mailbox.letters
    markup = letter.get_body(("html",)).get_content()
    assert letter["Bcc"] is None
    assert "&lt;script&gt;" in markup and "<script" not in markup and "\x1b" not in markup


@pytest.mark.parametrize(("answer", "permanent"), [("451 Later", False), ("550 No such user", True)])
def test_a_mail_servers_refusal(mailbox, channel, alert, answer, permanent):
    mailbox.answer = answer
    refusal = notify.send(channel("apprise", mailbox.url), [alert()])
    assert refusal.message.startswith(f"answered {answer[:3]}") and refusal.permanent == permanent


@pytest.mark.parametrize(
    ("start", "options", "words"),
    [
        ("mailtos://", "", "offers no encryption"),
        ("mailtos://", "&mode=ssl", "made no secure connection"),
        ("mailto://me:hunter2@", "", "takes no login"),
    ],
)
def test_mail_that_is_set_up_wrongly_says_how(mailbox, channel, alert, start, options, words):
    url = mailbox.url.replace("mailto://", start) + options
    assert notify.send(channel("apprise", url), [alert()]).message.startswith(words)
    assert not mailbox.letters


@pytest.mark.parametrize("url", ["mailto://127.0.0.1:{}?from=me@example.org", "json://127.0.0.1:{}"])
def test_a_service_that_is_down_is_a_passing_refusal(site, channel, alert, url):
    site.close()
    refusal = notify.send(channel("apprise", url.format(site.port)), [alert()])
    assert (refusal.message, refusal.permanent) == ("refused the connection", False)


@pytest.mark.parametrize("chat", CHATS)
def test_page_text_calls_nobody_in_a_chat(wire, channel, alert, chat):
    url, field, _ = CHATS[chat]
    edit = Edit(None, AWKWARD, link="https://x.example/@everyone <!here>")
    assert notify.send(channel("apprise", url), [alert(AWKWARD, [edit])]) is None
    text = wire[0][field]
    assert "everyone" in text
    assert not re.search(r"@everyone|<!channel|<!here|<@123|\]\(|\x1b", text)


@pytest.mark.parametrize("filler", ["<&> ", "word ", "語", "*_[`"])
@pytest.mark.parametrize("chat", CHATS)
def test_a_long_diff_is_cut_to_fit(wire, channel, alert, chat, filler):
    url, field, limit = CHATS[chat]
    edits = [Edit(None, filler * 3000)] * 300
    assert notify.send(channel("apprise", url), [alert(edits=edits)]) is None
    (text,) = [body[field] for body in wire]
    assert len(text) <= limit
    assert re.search(r"and 2\d\d more edits\s+https://shop.example/pricing$", text.replace("\\", ""))
    if chat == "telegram":
        assert not re.search(r"&(?!(amp|lt|gt);)|<(?!/?b>)", text)


def test_a_digest_takes_as_many_messages_as_hold_every_alert(wire, channel, alert):
    alerts = [alert(watch=f"shop-{n}") for n in range(60)]
    assert notify.send(channel("apprise", CHATS["discord"][0]), alerts) is None
    texts = [body["content"] for body in wire]
    assert 1 < len(texts) < 6 and max(map(len, texts)) <= 2000
    assert re.findall(r"shop\\?-(\d+)", "".join(texts)) == [str(n) for n in range(60)]


@pytest.mark.parametrize(("status", "permanent"), [(401, True), (500, False)])
def test_a_refusal_and_the_log_hold_no_secret(site, channel, alert, caplog, status, permanent):
    caplog.set_level(logging.INFO)
    site["*"] = Reply("hunter2", status)
    refusal = notify.send(channel("apprise", f"json://u:hunter2@127.0.0.1:{site.port}/hunter2"), [alert()])
    assert (refusal.permanent, str(status) in refusal.message) == (permanent, True)
    assert "hunter2" not in refusal.message + caplog.text


def test_an_unknown_url_is_a_permanent_refusal(channel, alert, capfd):
    unknown = channel("apprise", "nonesuch://hunter2")
    refusal = notify.send(unknown, [alert()])
    assert refusal.permanent and refusal.message == notify.channel_problem(unknown)
    assert "hunter2" not in refusal.message + "".join(capfd.readouterr())


def test_a_silent_service_meets_the_deadline(site, channel, alert, short_deadline):
    done = threading.Event()
    site["*"] = lambda request: done.wait(30) and None
    refusal = notify.send(channel("apprise", f"json://127.0.0.1:{site.port}/?rto=20"), [alert()])
    done.set()
    assert "did not finish" in refusal.message


def test_importing_the_package_loads_no_library():
    code = "import sys, lookout.notify; sys.exit(bool({'apprise', 'httpx'} & set(sys.modules)))"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
