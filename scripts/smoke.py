"""Uses an installed `lookout` as a new user would: the benchmark, then a real watch on loopback."""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from lookout import bundled, demo


def main(program: str, home: Path) -> None:
    config = home / "lookout.toml"
    environment = os.environ | {"XDG_CACHE_HOME": str(home), "LOOKOUT_CONFIG": str(config)}

    def lookout(*args: str) -> dict:
        done = subprocess.run([program, *args, "--json"], env=environment, stdout=subprocess.PIPE, check=True)
        return json.loads(done.stdout)

    assert "_bundled" in bundled.TEMPLATE.parts and bundled.TEMPLATE.is_file(), (
        "this is not an installed copy"
    )
    scores = {score["name"]: score for score in lookout("bench")["detectors"]}
    assert len(scores) == 7 and min(scores["adaptive"]["precision"], scores["adaptive"]["recall"]) >= 0.9, (
        scores
    )

    shop = demo.Shop()
    with demo.serving(shop) as origin:
        config.write_text(demo.configuration(origin, ("pricing",), "1h"))
        assert [lookout("check")["status"] for _ in range(2)] == ["baseline", "noise"]
        shop.price = 59
        [alert] = lookout("check")["alerts"]
    assert "$49 → $59" in alert["summary"], alert
    print("The installed copy scored its detectors, held noise back and told a price.")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(sys.argv[1], Path(folder))
