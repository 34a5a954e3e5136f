import pytest

from lookout import config


@pytest.fixture
def path(tmp_path):
    return tmp_path / "lookout.toml"


@pytest.fixture
def load(path):
    def load_text(text):
        path.write_text(text, encoding="utf-8")
        return config.load(path)

    return load_text


@pytest.fixture
def watch(load):
    def load_watch(keys="", url="https://example.com/x", before=""):
        return load(f'{before}\n[[watch]]\nname = "w"\nurl = "{url}"\n{keys}').watches["w"]

    return load_watch
