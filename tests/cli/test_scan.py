import json

import pytest

from tests.screens.support import FOR_SALE, LIVE, ORDER, STRANGER, URL
from tests.support.site import Reply

POSTED = f'{LIVE}<div class="review">{ORDER}</div>'


@pytest.fixture
def scan(lookout):
    return lambda *arguments, **options: json.loads(lookout("scan", "--json", *arguments, **options).stdout)


@pytest.fixture
def saved(tmp_path):
    def save(content, name="page.html"):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return tmp_path / name

    return save


def test_a_url_a_file_and_standard_input_give_the_same_findings_and_store_nothing(
    scan, saved, site, tmp_path
):
    site["/"] = POSTED
    for report in (scan(site.url()), scan(saved(POSTED)), scan("-", input=POSTED), scan(input=POSTED)):
        assert [(each["severity"], each["text"]) for each in report["findings"]] == [("warn", ORDER)]
        assert (report["site"]["state"], report["hosts"]) == ("unknown", [])
    assert not list(tmp_path.glob("*.db"))


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_page_as_people_save_it(scan, saved, encoding):
    assert len(scan(saved(POSTED.encode(encoding), "PAGE.HTM"))["findings"]) == 1


def test_an_owner_or_an_address_lets_a_file_serve_its_claim(scan, saved):
    assert scan(saved(LIVE), "--owner", "Brightlamp")["site"]["state"] == "serves-the-claim"
    assert scan(saved(LIVE), "--url", URL)["site"]["state"] == "serves-the-claim"
    assert scan(saved(FOR_SALE), "--url", URL)["site"]["state"] == "parked"


@pytest.mark.parametrize(("bar", "status"), [([], 0), (["--fail-on", "high"], 0), (["--fail-on", "warn"], 1)])
def test_only_fail_on_sets_the_exit_status(lookout, saved, bar, status):
    assert ORDER in lookout("scan", saved(POSTED), *bar, status=status).stdout
    lookout("scan", saved(FOR_SALE), *bar)


def test_a_page_that_cannot_be_had_never_passes(lookout, site):
    site["/"], site["/down"] = LIVE, Reply("", 500)
    assert "500" in lookout("scan", site.url("/down"), status=1).stderr
    lookout("scan", site.url(), site.url("/down"))
    lookout("scan", site.url(), site.url("/down"), "--fail-on", "high", status=1)


def test_unread_style_sheets_are_said_aloud(scan):
    report = scan(input=f"<link rel=stylesheet href=a.css><p class=a>{ORDER}</p>")
    assert (report["findings"], report["info"][0]["visibility"]) == ([], "undetermined")
    assert "undetermined" in report["notes"][-1]


def test_a_finding_is_shown_as_text(lookout):
    shown = lookout("scan", input=f"<p hidden>{ORDER} [red]x[/red] \x1b[2J</p>").stdout
    assert "[red]x[/red]" in shown
    assert "\x1b" not in shown


@pytest.mark.parametrize(
    "layout",
    [
        "# mine\n{}\n\n{}\n{}\n{}\n{}",
        "\ufeffOur sites\r\nURL;Note\r\n{};a\r\n;\r\n{};\r\n{};\r\n{};\r\n{};\r\n",
    ],
)
def test_a_list_gives_both_readings_the_counts_and_a_seeded_control(lookout, scan, saved, make_site, layout):
    sites = [make_site() for _ in range(5)]
    sites[0]["*"], sites[1]["/"], sites[2]["*"], sites[3]["*"] = FOR_SALE, FOR_SALE, STRANGER, LIVE
    urls = [each.url() for each in sites]
    arguments = (saved(layout.format(*urls), "sites.csv"), "--owner", "Brightlamp", "--seed", 3)
    result = scan(*arguments)
    assert [(page["site"]["phrases"], page["site"]["structure"]) for page in result["pages"]][1:4] == [
        ("parked", "serves-the-claim"),  # on loopback, the name that it prints is not its host's
        ("no-claim-token", "dead"),
        ("serves-the-claim", "catch-all"),
    ]
    assert result["counts"] == {"both": 0, "phrases": 2, "structure": 1, "neither": 1, "failed": 1}
    assert sorted(result["control"]) == sorted(urls)
    assert lookout("scan", *arguments).stdout.split()[-5:] == result["control"]


def test_real_har_files(scan, suites):
    for name, counted in json.loads((suites / "har/hosts.json").read_bytes()).items():
        hosts = scan(suites / "har" / name)["hosts"]
        assert all(host["requests"] <= counted["hosts"][host["host"]] for host in hosts), name
    hosts = {host["host"] for host in scan(suites / "har/www.nytimes.com.har")["hosts"]}
    assert "www.google-analytics.com" in hosts
    assert not any(host.endswith(".nytimes.com") for host in hosts)


def test_a_har_file_follows_redirects_to_its_page_and_hosts_get_their_names(lookout, scan, saved):
    entries = [
        {"request": {"url": "http://old.test/"}, "response": {"status": 301, "redirectURL": URL}},
        *({"request": {"url": url}} for url in (URL, f"{URL}a.js", "data:,")),
        {"request": {"url": "https://a.pixel.test/p?id=1"}, "_initiator": {"url": f"{URL}a.js"}},
    ]
    saved(json.dumps([{"name": "Pixel Inc", "category": "ad", "domains": ["*.pixel.test"]}]), "names.json")
    lookout.configure(settings='host_names = "names.json"')
    (host,) = scan(input=json.dumps({"log": {"entries": entries}}))["hosts"]
    assert (host["host"], host["ruling"], host["name"]) == ("a.pixel.test", "flagged", "Pixel Inc")
    assert host["initiator"] == f"{URL}a.js"


@pytest.mark.parametrize(
    ("name", "content", "said"),
    [
        ("page.html", " ", "is empty"),
        ("a.har", '{"log": ', "JSON is broken"),
        ("a.har", '{"log": {"entries": [{}]}}', "Entry 1"),
        ("sites.txt", "http://127.0.0.1/a\noops\nhttp://127.0.0.1/b", "Line 2"),
    ],
)
def test_bad_input_is_named(lookout, saved, name, content, said):
    assert said in lookout("scan", saved(content, name), status=2).stderr
