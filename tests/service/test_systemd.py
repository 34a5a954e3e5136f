import os
import re
import shutil
import subprocess
import sys
from contextlib import closing
from datetime import UTC, datetime

import pytest

from lookout.service import variables
from lookout.service.manager import UNIT, Systemd
from lookout.store import Store, database

ANALYZE = shutil.which("systemd-analyze")
RUNNING = ("show lookout.service", "MainPID=4242\nActiveState=active\nSubState=running")


def test_a_dry_run_prints_the_unit_and_touches_nothing(lookout, system):
    unit = lookout("service", "install", "--dry-run").stdout
    assert "\nExecStart=/" in unit  # older versions of systemd know no prefix
    assert f"{sys.executable} -P -u -m lookout --config {lookout.path} run\n" in unit
    assert "Restart=on-failure\n" in unit and "RestartPreventExitStatus=2\n" in unit
    assert (system.calls, Systemd().path().exists()) == ([], False)


def test_it_can_serve(lookout, system):
    assert (
        " serve --port 8100\n" in lookout("service", "install", "--dry-run", "--serve", "--port", 8100).stdout
    )
    assert "--serve" in lookout("service", "install", "--port", 8100, status=2).stderr


@pytest.mark.skipif(ANALYZE is None, reason="systemd-analyze is not installed")
@pytest.mark.parametrize("odd", ["plain", "a b 100%h $HOME ${X} é ; #", 'it\'s "q" \\ \n \udce9'])
def test_systemd_reads_the_unit_as_it_was_meant(tmp_path, monkeypatch, odd):
    program = tmp_path / odd / "python"
    program.parent.mkdir()
    program.write_text('#!/bin/sh\nprintf "%s\\0" "$0" "$@"\n')
    program.chmod(0o755)
    monkeypatch.setattr(sys, "executable", str(program))
    arguments = ["--config", f"/{odd}/lookout.toml", "run"]
    (tmp_path / UNIT).write_text(Systemd().definition(arguments), encoding="utf-8")

    def verify(**variables):
        command = [ANALYZE, "--user", "verify", tmp_path / UNIT]
        environment = os.environ | {"XDG_RUNTIME_DIR": str(tmp_path)} | variables
        return subprocess.run(command, env=environment, capture_output=True, text=True, errors="replace")

    verdict = verify()
    assert (verdict.returncode, verdict.stdout + verdict.stderr) == (0, "")
    # At this level it prints the command as it understood it, quoted for a shell.
    dump = verify(SYSTEMD_LOG_LEVEL="debug").stdout
    (line,) = [line for line in dump.splitlines() if "Command Line:" in line and "lookout.toml" in line]
    if "\n" not in odd:
        # It has yet to put in variables, when each `$$` becomes `$`.
        command = line.partition(": ")[2]
        assert "$" not in command.replace(r"\$\$", "")
        command = command.replace(r"\$\$", r"\$")
        said = subprocess.run(["/bin/sh", "-c", command], capture_output=True, text=True).stdout
        assert said.split("\0")[:-1] == [str(program), "-P", "-u", "-m", "lookout", *arguments]


def test_install_status_and_uninstall(lookout, system):
    assert "not installed" in lookout("service", "status", status=1).stdout
    system.answer("show-user", "Linger=yes")
    assert "log out" not in lookout("service", "install").stderr
    assert Systemd().path().read_text() == lookout("service", "install", "--dry-run").stdout
    assert system.calls[1:5] == [
        "systemctl --user daemon-reload",
        "systemctl --user enable lookout.service",
        "systemctl --user restart lookout.service",
        f"loginctl --no-ask-password enable-linger {os.getuid()}",
    ]
    system.answer(*RUNNING)
    assert "running as process 4242" in lookout("service", "status").stdout
    assert "4242" in lookout("doctor").stdout
    lookout("service", "uninstall")
    assert "systemctl --user disable --now lookout.service" in system.calls
    assert not Systemd().path().exists()
    assert "not installed" in lookout("service", "uninstall").stderr


def test_a_service_that_stopped_for_good_is_a_problem(lookout, system):
    lookout("service", "install")
    system.answer(RUNNING[0], "ActiveState=failed\nExecMainStatus=2")
    assert "a restart would not cure" in lookout("service", "status", status=1).stdout
    assert "a restart would not cure" in lookout("doctor", status=1).stdout


def test_refused_lingering_is_explained(lookout, system):
    system.answer("loginctl", "Access denied", 1)
    assert "sudo loginctl enable-linger" in lookout("service", "install").stderr


def test_nothing_is_installed_without_a_user_session_or_systemd(lookout, system):
    system.answer("systemctl", "Failed to connect to bus", 1)
    assert "Log in directly" in lookout("service", "install", status=1).stderr
    (system.folder / "systemctl").unlink()
    assert "no `systemctl`" in lookout("service", "install", status=2).stderr
    assert not Systemd().path().exists()


def test_nothing_is_installed_on_a_broken_configuration_or_beside_a_daemon(lookout, system):
    with (
        closing(Store(lookout.path.with_name("lookout.db"))) as store,
        database.sole_daemon(store, datetime.now(UTC)),
    ):
        assert "already running" in lookout("service", "install", status=2).stderr
    lookout.configure(settings="nonsense = 1")
    lookout("service", "install", status=2)
    lookout.configure('[[watch]]\nurl = "http://127.0.0.1/"\ndetector = "raw-hash"')
    assert "No watch" in lookout("service", "install", status=2).stderr
    assert system.calls == []


def test_secrets_that_only_the_shell_has_are_named_and_not_copied(lookout, system, monkeypatch):
    lookout.configure('# ${PATH}\n[[notify]]\nwebhook = "http://127.0.0.1/${HOOK}/${SAVED}"')
    lookout.path.with_name("lookout.env").write_text("SAVED=yes\n")
    for name in ("HOOK", "SAVED", "LOOKOUT_TOKEN"):
        monkeypatch.setenv(name, "hunter2")
    assert "LOOKOUT_TOKEN" in lookout("service", "install", "--serve", status=2).stderr
    assert not Systemd().path().exists()
    assert "this shell's HOOK." in lookout("service", "install").stderr
    assert "hunter2" not in Systemd().path().read_text()


def test_host_names_that_only_the_shell_has_are_named(lookout, system, monkeypatch):
    monkeypatch.setenv("LOOKOUT_HOSTS", "lookout.example")
    assert "this shell's LOOKOUT_HOSTS." in lookout("service", "install", "--serve", "--dry-run").stderr


def test_the_zone_authorities_and_proxy_go_along_and_a_login_stays_private(
    lookout, system, monkeypatch, tmp_path
):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "ca.pem").touch()
    monkeypatch.setenv("SSL_CERT_FILE", "ca.pem")
    monkeypatch.setenv("TZ", "Asia/Tokyo")
    monkeypatch.setenv("http_proxy", "http://127.0.0.1:3128")
    monkeypatch.setenv("HTTPS_PROXY", "http://me:hunter2@127.0.0.1:3128")
    said = lookout("service", "install").stderr
    unit = Systemd().path().read_text()
    assert f" TZ=Asia/Tokyo http_proxy=http://127.0.0.1:3128 SSL_CERT_FILE={tmp_path}/ca.pem" in unit
    assert "HTTPS_PROXY holds a login" in said and "hunter2" not in said + unit
    private = variables.private_file()
    assert f"EnvironmentFile=-{private}\n" in unit and private.stat().st_mode & 0o077 == 0
    assert private.read_text() == "HTTPS_PROXY=http://me:hunter2@127.0.0.1:3128\n"
    lookout("service", "uninstall")
    assert not private.exists()


@pytest.mark.parametrize("platform", ["linux", "darwin", "win32"])
@pytest.mark.parametrize("name", ["REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE", "NODE_EXTRA_CA_CERTS"])
def test_each_bundle_of_authorities_goes_along(lookout, system, monkeypatch, tmp_path, platform, name):
    system.become(platform)
    monkeypatch.chdir(tmp_path)
    (tmp_path / "ca.pem").touch()
    monkeypatch.setenv(name, "ca.pem")
    definition = lookout("service", "install", "--dry-run").stdout
    assert re.search(rf"{name}(=|</key>\s*<string>){re.escape(str(tmp_path))}/ca.pem", definition)


def test_logs_come_from_the_journal(lookout, system):
    system.answer("journalctl", "Watching 2 pages\x1b[2J")
    assert lookout("service", "logs", "-n", 5, "-f").stdout == "Watching 2 pages\ufffd[2J\n"
    assert system.calls == ["journalctl --user-unit=lookout.service --no-pager --quiet --lines=5 --follow"]
