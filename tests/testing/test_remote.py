"""pytest-xdist's remote workers, on the loopback address, each with a folder of its own."""

import json
import re
import socket
import subprocess
import sys
from contextlib import ExitStack, contextmanager

from support.command import WRONG

TEST = (
    "import mine\ndef test_it(ircheck_fuzz):\n    ircheck_fuzz([mine.add_to_subtract], programs=24, seed=5)\n"
)


def copy_of_project(folder):
    folder.mkdir(exist_ok=True)
    (folder / "mine.py").write_text(WRONG.read_text())
    (folder / "test_mine.py").write_text(TEST)
    (folder / "pytest.ini").write_text("[pytest]\n")
    return folder


@contextmanager
def remote_worker(folder):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        code = (
            "import socket, sys\nfrom execnet.script import socketserver\n"
            "from execnet.gateway_base import get_execmodel\n"
            "socketserver.execmodel = get_execmodel('thread')\n"
            "socketserver.startserver(socket.socket(fileno=int(sys.argv[1])))"
        )
        line = [sys.executable, "-c", code, str(listener.fileno())]
        with subprocess.Popen(line, cwd=folder, pass_fds=[listener.fileno()]) as server:
            try:
                yield f"socket=127.0.0.1:{listener.getsockname()[1]}//chdir={folder}"
            finally:
                server.kill()


def test_findings_come_back_to_the_controller(pytester, tmp_path):
    copy_of_project(pytester.path)
    with ExitStack() as stack:
        specs = [stack.enter_context(remote_worker(copy_of_project(tmp_path / name))) for name in "ab"]
        line = [sys.executable, "-m", "pytest", "--dist=load", *[f"--tx={spec}" for spec in specs]]
        result = pytester.run(*line)
    assert result.ret == 1
    assert all(list((tmp_path / name).glob("reports/findings/*.rly")) for name in "ab")
    [stored] = [json.loads(path.read_text()) for path in pytester.path.glob("reports/*.json")]
    assert (stored["programs"], len(stored["findings"])) == (24, 1)
    printed = re.findall(r"replay: +ircheck check (\S+)", result.stdout.str())
    assert printed
    assert all((pytester.path / path).is_file() for path in printed)
