import socket
import subprocess
import time

import pytest

from tests.project import Project


class Server:
    """A real `git daemon` on loopback, and the repos that it serves."""

    def __init__(self, root):
        self.root = root
        root.mkdir()
        with socket.create_server(("127.0.0.1", 0)) as free:
            self.port = free.getsockname()[1]
        programs = subprocess.check_output(["git", "--exec-path"], text=True).strip()
        options = ["--export-all", "--reuseaddr", "--listen=127.0.0.1", f"--port={self.port}", f"--base-path={root}"]
        self._process = subprocess.Popen([f"{programs}/git-daemon", *options], stderr=subprocess.DEVNULL)
        while self._process.poll() is None:
            with socket.socket() as probe:
                if not probe.connect_ex(("127.0.0.1", self.port)):
                    return
            time.sleep(0.02)
        raise RuntimeError("git daemon did not start")

    def pack(self, name, **notes):
        """A repo with these conventions, and its `url`."""
        upstream = Project.create(self.root / name)
        upstream.git("config", "uploadpack.allowFilter", "true")
        for place, text in notes.items():
            upstream.note(f"conventions/{place}", text)
        upstream.url = f"git://127.0.0.1:{self.port}/{name}"
        upstream.commit()
        return upstream

    def stop(self):
        self._process.kill()
        self._process.wait()


@pytest.fixture
def server(tmp_path):
    running = Server(tmp_path / "served")
    yield running
    running.stop()
