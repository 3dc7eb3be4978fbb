import sys

from tests import servers


def test_no_port_is_given_twice():
    assert len({servers.free_port() for _ in range(1000)}) == 1000


def test_a_server_that_dies_shows_its_log(tmp_path, capsys):
    with servers.started([sys.executable, "-c", "exit('port in use')"], tmp_path / "log") as process:
        process.wait()
    assert "exit code 1:\nport in use" in capsys.readouterr().out
