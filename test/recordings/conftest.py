from types import SimpleNamespace

import pytest

from depth_sr_ros.cli.main import main


@pytest.fixture
def depth_sr(capsys, tmp_path, monkeypatch):
    """Runs a command line in the test's folder, and checks its exit status."""
    monkeypatch.chdir(tmp_path)

    def run(line, *words, status=0):
        try:
            returned = main([*line.split(), *map(str, words)])
        except SystemExit as stop:
            returned = stop.code
        out, err = capsys.readouterr()
        assert returned == status, err
        return SimpleNamespace(out=out, err=err)

    return run
