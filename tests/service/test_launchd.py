import os
import plistlib
import subprocess

import pytest

from lookout.errors import UsageError
from lookout.service import entry, launchd, logfile


@pytest.fixture(autouse=True)
def on_a_mac(system):
    system.become("darwin")


def run_agent(*arguments):
    agent = plistlib.loads(launchd.definition(list(map(str, arguments))).encode())
    return subprocess.run(agent["ProgramArguments"], capture_output=True)


def test_odd_paths_survive_or_are_refused():
    agent = plistlib.loads(launchd.definition(["--config", "/a & <b> 'é'/l.toml", "run"]).encode())
    assert agent["ProgramArguments"][-3:] == ["--config", "/a & <b> 'é'/l.toml", "run"]
    assert (agent["RunAtLoad"], agent["KeepAlive"]) == (True, {"SuccessfulExit": False})
    with pytest.raises(UsageError, match="Rename it"):
        launchd.definition(["/a\x01b"])


def test_install_status_and_uninstall(lookout, system):
    lookout("service", "install")
    assert system.calls[-1] == f"launchctl bootstrap gui/{os.getuid()} {launchd.path()}"
    system.answer("launchctl print", "local.lookout = {\n\tstate = running\n\tpid = 77\n}")
    assert "process 77" in lookout("service", "status").stdout
    system.answer("launchctl print", "no such service", 113)
    assert "stopped" in lookout("service", "status", status=1).stdout
    lookout("service", "uninstall")
    assert f"launchctl bootout gui/{os.getuid()}/local.lookout" in system.calls[-2:]
    assert not launchd.path().exists()


def test_a_bad_configuration_is_logged_and_asks_for_no_restart(lookout):
    assert "has not written" in lookout("service", "logs", status=1).stderr
    lookout.configure(settings="nonsense = 1")
    done = run_agent("--config", lookout.path, "prune")
    assert (done.returncode, done.stdout, done.stderr) == (0, b"", b"")
    assert "nonsense" in lookout("service", "logs").stdout
    assert lookout("service", "logs", "-n", 1).stdout.startswith("Lookout has stopped")


def test_another_failure_asks_for_a_restart_and_a_long_log_is_set_aside(lookout):
    logfile.log_path().parent.mkdir(parents=True)
    logfile.log_path().write_text("old\n" * (entry.LARGEST_LOG // 3))
    following = logfile.tail(1, follow=True)
    assert next(following) == "old\n"
    assert run_agent("service", "status").returncode == 1
    assert "not installed" in next(following)
    following.close()
    assert logfile.log_path().with_suffix(".old.log").stat().st_size > entry.LARGEST_LOG
