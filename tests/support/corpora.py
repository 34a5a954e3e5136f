"""Small corpora for tests."""

import json
from datetime import UTC, datetime, timedelta

PROSE = "<h1>Harbour notices</h1><p>The slipway is open to members and their guests all year round.</p>"


def page(*paragraphs):
    return f"<html><body><main>{PROSE}{''.join(f'<p>{each}</p>' for each in paragraphs)}</main></body></html>"


def write_source(folder, pages, labels, **more):
    """One history, a day between snapshots. A label is a bool, None, or (label, kind)."""
    folder.mkdir(parents=True, exist_ok=True)
    files = [f"{number:03}.html" for number in range(len(pages))]
    for file, text in zip(files, pages, strict=True):
        (folder / file).write_text(text, encoding="utf-8")
    start = datetime(2026, 1, 5, tzinfo=UTC)
    labels = [each if isinstance(each, tuple) else (each, "wording") for each in labels]
    manifest = {
        "url": "https://harbour.example/notices",
        "labelled_by": "model-labelled",
        "snapshots": [
            {"file": file, "at": (start + timedelta(days=n)).isoformat()} for n, file in enumerate(files)
        ],
        "pairs": [
            {"before": files[n], "after": files[n + 1], "meaningful": meaningful, "kind": kind}
            for n, (meaningful, kind) in enumerate(labels)
        ],
    } | more
    (folder / "source.json").write_text(json.dumps(manifest, indent=1), encoding="utf-8")
    return manifest
