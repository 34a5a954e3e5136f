"""Job files of urlwatch and of its fork webchanges, with the settings and the database that go with them."""

import json
import re
from pathlib import Path
from typing import Any
from urllib.parse import urlencode

from lookout.importers.drafts import NO_COMMANDS, NO_SUCH_SETTING, Draft, Haul, Loss
from lookout.importers.jobs.database import find_database, job_id, read_versions
from lookout.importers.jobs.documents import read_documents
from lookout.importers.jobs.filters import carry_diff_filters, carry_filters
from lookout.importers.jobs.reporters import read_reporters
from lookout.importers.source import Source, table, word, words

_JOB_FILES = ("urls.yaml", "jobs.yaml")
_SETTINGS_FILES = {"urlwatch": "urlwatch.yaml", "webchanges": "config.yaml"}
_JOB_LINE = re.compile(r"""(?im)^[ -]*["']?(?:url|navigate|command)["']? *:\s""")
_FAILURES = "Lookout tells of a failure once, after `failures_before_alert` in a row"
_WHY_NOT = {
    key: why
    for names, why in {
        "max_tries retries suppress_errors suppress_error_ended suppress_repeated_errors "
        "ignore_connection_errors ignore_http_error_codes ignore_timeout_errors ignore_too_many_redirects "
        "ignore_incomplete_reads empty_as_transient": f"not needed: {_FAILURES}",
        "compared_versions": "not needed: Lookout learns what goes back and forth",
        "ignore_cached no_conditional_request": "Lookout always asks whether the page has changed",
        "differ contextlines is_markdown markdown_padded_tables monospace": "diffs are word by word",
        "timeout": "one `timeout` in [settings] holds for all watches",
        "ssl_no_verify ignore_https_errors": "certificates are always checked; see `ca_file`",
        "diff_tool": NO_COMMANDS,
        "initialization_js init_script evaluate wait_for_function": "scripts are never imported; see `steps`",
        "user_visible_url": "alerts link to the address that is fetched",
    }.items()
    for key in names.split()
}


def recognises(source: Source) -> bool:
    if source.path.is_dir():
        return any((source.path / name).is_file() for name in _JOB_FILES)
    return source.path.suffix.lower() in (".yaml", ".yml") or bool(_JOB_LINE.search(source.text))


def read(source: Source) -> Haul:
    path = source.path.absolute()
    if path.is_dir():
        path = next(path / name for name in _JOB_FILES if (path / name).is_file())
    jobs = [_lower_keys(job) for job in read_documents(path, source.text or None)]
    tool = _tool(path, jobs)
    settings_file = path.with_name(_SETTINGS_FILES[tool])
    settings = table(next(iter(read_documents(settings_file)), None)) if settings_file.is_file() else {}
    haul = Haul(f"a {tool} job file")
    haul.common_channels = read_reporters(table(settings.get("report")), haul.losses)
    database = source.history or find_database(path.parent, tool)
    versions = read_versions(database) if database else {}
    for place, job in enumerate(jobs, 1):
        draft = _draft(_with_defaults(job, table(settings.get("job_defaults"))))
        draft.title = draft.title or (f"job {place}" if draft.refusal else "")
        draft.channels = list(haul.common_channels)
        draft.versions = versions.get(job_id(job), [])
        haul.drafts.append(draft)
    haul.losses.append(Loss("schedule", "a job file has none; `every` in [defaults] applies"))
    if not database:
        haul.losses.append(Loss("history", "no database was found; name it with --history"))
    if path.with_name("hooks.py").exists():
        haul.losses.append(Loss("hooks.py", "code is never imported; see docs/detectors.md"))
    return haul


def _lower_keys(job: Any) -> dict[str, Any]:
    return {key.lower(): value for key, value in table(job).items()}


def _tool(path: Path, jobs: list[dict[str, Any]]) -> str:
    if path.name == "urls.yaml" or path.with_name("urlwatch.yaml").exists():
        return "urlwatch"
    is_fork = "jobs" in path.name or any("filters" in job or "use_browser" in job for job in jobs)
    return "webchanges" if is_fork or "webchanges" in path.parent.name else "urlwatch"


def _with_defaults(job: dict[str, Any], defaults: dict[str, Any]) -> dict[str, Any]:
    merged = dict(job)
    for kind in ("browser" if job.get("navigate") or job.get("use_browser") else "url", "all"):
        for key, value in table(defaults.get(kind)).items():
            if merged.get(key) is None:
                merged[key] = value
            elif isinstance(merged[key], dict):
                merged[key] = table(value) | merged[key]
    return {key: value for key, value in merged.items() if value is not None and not key.startswith("_")}


def _draft(job: dict[str, Any]) -> Draft:
    """Takes each key that it understands out of the job. What is left is reported."""
    name = word(job.pop("name", ""))
    if job.get("command"):
        draft = Draft.of("", name)
        draft.refusal = f"It runs a command. {NO_COMMANDS}."
        return draft
    in_browser = bool(job.get("navigate") or job.pop("use_browser", None))
    url = word(job.pop("navigate", None) or job.pop("url", "")).strip()
    if query := _encoded(job.pop("params", "")):
        address, mark, fragment = url.partition("#")
        url = f"{address}{'&' if '?' in address else '?'}{query}{mark}{fragment}"
    draft = Draft.of(url, name)
    if not url:
        draft.refusal = "It has no url."
    draft.add_tags(words(job.pop("tags", None)))
    if job.pop("enabled", True) is False:
        draft.set("paused", True)
    if job.pop("additions_only", False):
        draft.set("additions_only", True)
    if job.get("kind") in ("url", "browser"):
        del job["kind"]
    _carry_request(draft, job)
    if in_browser:
        _carry_browser(draft, job)
    for key in ("filter", "filters"):
        carry_filters(draft, job.pop(key, None))
    for key in ("diff_filter", "diff_filters"):
        carry_diff_filters(draft, job.pop(key, None))
    for key, value in job.items():
        if value is not False:
            draft.lose(key, _WHY_NOT.get(key, NO_SUCH_SETTING))
    return draft


def _encoded(fields: Any) -> str:
    if not isinstance(fields, dict):
        return word(fields)
    return urlencode([(word(name), each) for name, value in fields.items() for each in words(value) or [""]])


def _carry_request(draft: Draft, job: dict[str, Any]) -> None:
    as_json = job.pop("data_as_json", False)
    if data := job.pop("data", None):
        is_structured = isinstance(data, list) or (as_json and isinstance(data, dict))
        draft.set("body", json.dumps(data, default=str, skipkeys=True) if is_structured else _encoded(data))
    for key in ("headers", "cookies"):
        if isinstance(job.get(key), dict):
            draft.add_pairs(key, ((word(name), word(value)) for name, value in job.pop(key).items()))
    for theirs, header in (("useragent", "User-Agent"), ("referer", "Referer")):
        if theirs in job:
            draft.add_pairs("headers", [(header, word(job.pop(theirs)))])
    scheme = draft.url.partition(":")[0]
    proxies = {key: job.pop(key, None) for key in ("proxy", "http_proxy", "https_proxy")}
    if proxy := proxies["proxy"] or proxies.get(f"{scheme}_proxy"):
        draft.set("proxy", word(proxy))
    for theirs, key in (("method", "method"), ("encoding", "encoding"), ("http_credentials", "auth")):
        if theirs in job:
            draft.set(key, word(job.pop(theirs)))
    if job.pop("no_redirects", False):
        draft.set("redirect_only", True)


def _carry_browser(draft: Draft, job: dict[str, Any]) -> None:
    draft.set("browser", True)
    for key in ("wait_for", "wait_for_selector"):
        if isinstance(selector := table(job.get(key)).get("selector", job.get(key)), str):
            draft.set("wait_for", word(selector))
            del job[key]
    if first := word(job.pop("initialization_url", "")):
        visits = [{"action": "goto", "target": target} for target in (first, draft.url)]
        draft.set("steps", visits)
