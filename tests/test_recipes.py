"""Runs each recipe as docs/recipes.md gives it, and expects the alert that is quoted there."""

import json
import re
import shlex
from importlib.util import find_spec
from pathlib import Path

import pytest

from tests.support.site import Reply

DOC = (Path(__file__).parents[1] / "docs" / "recipes.md").read_text(encoding="utf-8")
RECIPES = dict(section.split("\n", 1) for section in DOC.split("\n## ")[1:])
PHONE = RECIPES.pop("Alerts on your phone")
SECRETS = {
    "API_TOKEN": "t0ken-41",
    "SITE_USER": "reader-7",
    "SITE_PASSWORD": "pass-w0rd",
    "SITE_SESSION": "s3ss10n",
}


def kettle(price, offer="<button>Add to cart</button>"):
    return f"<title>Copper kettle</title><h1>Copper kettle</h1><p class='price'>${price}</p>{offer}"


def releases(*versions):
    entries = (f"<entry><id>{v}</id><title>Tool {v}</title><link href='/{v}'/></entry>" for v in versions)
    return f"<feed xmlns='http://www.w3.org/2005/Atom'><title>Tool</title>{''.join(entries)}</feed>"


def slots(*times, free=None):
    buttons = (f"<button class='slot' {'' if time == free else 'disabled'}>{time}</button>" for time in times)
    return f"<h1>Appointments</h1><div>{''.join(buttons)}</div>"


def council(views, *titles):
    def answer(request):
        if request.path == "/sitemap.xml":
            origin = f"http://{request.headers['Host']}"
            urls = "".join(f"<url><loc>{origin}/{n}</loc></url>" for n in range(len(titles)))
            return f"<urlset xmlns='http://www.sitemaps.org/schemas/sitemap/0.9'>{urls}</urlset>"
        if title := ({"/": "Council"} | {f"/{n}": title for n, title in enumerate(titles)}).get(request.path):
            return f"<title>{title}</title><h1>{title}</h1><p>Ask at the town hall.</p><p>{views} views</p>"
        return Reply(status=404)

    return answer


def terms(days, banner):
    return f"<p>{banner}</p><main><h1>Terms</h1><p>We keep your data for {days} days.</p></main>"


def jobs(*roles):
    return "<h1>Open roles</h1><ul>" + "".join(
        card(role, "Full time") for role in ("Baker", "Driver", "Clerk", *roles)
    )


def card(title, text):
    return f"<li><h3><a href='/item/{title}'>{title}</a></h3><p>{text}</p></li>"


def order(status, note):
    def answer(request):
        if request.headers["Authorization"] != "Bearer t0ken-41":
            return Reply(status=401)
        return json.dumps({"shipment": {"status": status}, "note": note})

    return answer


def account(result, greeting):
    def answer(request):
        if request.body == b"user=reader-7&password=pass-w0rd":
            return Reply(status=303, headers={"Location": "/account", "Set-Cookie": "session=s3ss10n"})
        if request.headers["Cookie"] == "session=s3ss10n":
            return f"<h1>{greeting}</h1><p id='results'>Chemistry: {result}</p>"
        return (
            "<form method='post'><input id='user' name='user'><input id='password' name='password' "
            "type='password'><button id='sign-in'>Sign in</button></form>"
        )

    return answer


ACCOUNT = account("pending", "Hello"), account("pending", "Welcome back"), account("passed", "Hello")
# The first version, one that should raise no alert, and one that should.
VERSIONS = {
    "A price": (kettle(65), kettle(59), kettle(45)),
    "A restock": (kettle(65, "<p>Sold out</p>"), kettle(59, "<p>Sold out</p>"), kettle(59)),
    "New jobs": (jobs("Cook"), jobs("Cook", "Senior Python tester"), jobs("Python developer")),
    "A free slot": (slots("9:00"), slots("9:00", "10:30"), slots("9:00", "10:30", free="10:30")),
    "Terms of service": (terms(30, "Summer sale"), terms(30, "New app"), terms(90, "New app")),
    "A whole site": (council(120, "Bins"), council(134, "Bins"), council(150, "Bins", "Road closures")),
    "A release": (releases("2.0.0"), releases("2.1.0-rc1", "2.0.0"), releases("2.1.0", "2.1.0-rc1")),
    "An API field": (order("packed", "a"), order("packed", "b"), order("shipped", "b")),
    "A page behind a login": ACCOUNT,
    "A login without a browser": ACCOUNT,
}


def has_browser():
    if not find_spec("playwright"):
        return False
    from lookout.fetch.chromium import find_chromium

    return bool(find_chromium(None))


def block(language, recipe):
    return re.search(rf"```{language}\n(.*?)```", recipe, re.DOTALL)[1]


def promised(title):
    return re.search(r"^> (.*)", RECIPES[title], re.MULTILINE)[1]


def alerts_of_each_version(title, lookout, site):
    recipe = block("toml", RECIPES[title])
    path = "*" if "follow" in recipe else re.search(r'example\.com(.*)"', recipe)[1]
    with lookout.path.open("a", encoding="utf-8") as file:
        file.write(recipe.replace("https://example.com", site.origin))
    alerts = []
    for version in VERSIONS[title]:
        site[path] = version
        alerts.append(json.loads(lookout("check", "--json").stdout)["alerts"])
    return alerts


@pytest.mark.parametrize("title", RECIPES)
def test_the_recipe_raises_its_alert_and_no_other(title, lookout, site):
    has_steps = "steps" in block("toml", RECIPES[title])
    if has_steps and not has_browser():
        pytest.skip("needs Playwright and Chromium")
    lookout.configure(settings='timeout = "90s"')
    secrets = lookout.path.with_name("lookout.env")
    secrets.touch(0o600)
    secrets.write_text("".join(f"{name}={value}\n" for name, value in SECRETS.items()))

    alerts = alerts_of_each_version(title, lookout, site)

    assert [[alert["kind"] for alert in each] for each in alerts] == [[], [], ["change"]]
    assert alerts[-1][0]["summary"] == promised(title)
    assert sum(request.method == "POST" for request in site.requests) == has_steps


def test_an_alert_reaches_the_phone(lookout, site, make_site):
    ntfy = make_site()
    ntfy["/"] = "{}"
    address = rf"ntfy://127.0.0.1:{ntfy.port}/\1?mode=private"
    commands, replaced = re.subn(r"ntfys://ntfy\.sh/(\S+)", address, block("sh", PHONE))
    assert replaced == 1
    for command in commands.splitlines():
        lookout(*shlex.split(command)[1:])

    alerts_of_each_version("A price", lookout, site)

    _, alert = ntfy.posted("/")
    assert alert["topic"] == "my-secret-topic"
    assert promised("A price") in f"{alert['title']} {alert['message']}"
