"""The main paths in Debian's Firefox, driven over its own WebDriver BiDi socket."""

import json
import shutil
import subprocess
import time
from itertools import count

import pytest
from websockets.sync.client import connect

from streamload import baselines
from support.published import marker, prediction, status

PATIENCE_S = 90


class Firefox:
    def __init__(self, socket):
        self._socket, self._ids = socket, count()
        self._send("session.new", capabilities={})
        self._context = self._send("browsingContext.getTree")["contexts"][0]["context"]

    def open(self, url):
        self._send("browsingContext.navigate", context=self._context, url=url, wait="complete")

    def run(self, expression):
        target = {"context": self._context}
        done = self._send(
            "script.evaluate", expression=expression, target=target, awaitPromise=True
        )
        assert done["type"] == "success", done
        return done["result"]

    def choose(self, selector, file):
        element = {"sharedId": self.run(f"document.querySelector({selector!r})")["sharedId"]}
        self._send("input.setFiles", context=self._context, element=element, files=[str(file)])

    def wait_for(self, text):
        deadline = time.monotonic() + PATIENCE_S
        while text not in (shown := self.run("document.body.innerText")["value"]):
            assert time.monotonic() < deadline, shown
            time.sleep(0.2)

    def _send(self, method, **params):
        self._socket.send(json.dumps({"id": next(self._ids), "method": method, "params": params}))
        answer = json.loads(self._socket.recv(PATIENCE_S))
        assert answer["type"] == "success", answer
        return answer["result"]


@pytest.fixture
def firefox(spawn, tmp_path):
    if not (executable := shutil.which("firefox-esr")):
        pytest.skip("needs a second browser: install firefox-esr")
    (profile := tmp_path / "profile").mkdir()
    settings = {"browser.download.folderList": 2, "browser.download.dir": str(tmp_path)}
    lines = [f'user_pref("{key}", {json.dumps(value)});' for key, value in settings.items()]
    (profile / "user.js").write_text("\n".join(lines))
    options = ["--headless", "--no-remote", "--profile", profile, "--remote-debugging-port", 0]
    process = spawn(executable, *options, stdout=subprocess.DEVNULL)
    address = next(line for line in process.stderr if "BiDi listening" in line).split()[-1]
    with connect(f"{address}/session", proxy=None, open_timeout=PATIENCE_S) as socket:
        yield Firefox(socket)


def test_live_a_file_its_export_and_enrolment(dashboard, publisher, firefox, demo_clip, tmp_path):
    link = dashboard()[1]
    firefox.open(link)
    publisher.publish(
        marker("trial 1"), prediction(values={"arousal": 0.4, "valence": 0}), status()
    )
    for text in ("trial 1", "75%", "0.40", "knn"):
        firefox.wait_for(text)

    firefox.open(link + "#speakers")
    firefox.run("document.querySelector('#name').value = 'ada'")
    firefox.choose("#sample", demo_clip)
    firefox.wait_for("Enrolled ada")
    assert baselines.names() == ["ada"]

    firefox.choose("#recording", demo_clip)
    firefox.wait_for("member says")
    deadline, saved = time.monotonic() + PATIENCE_S, tmp_path / "demo-result.csv"
    while not (saved.exists() and "demo.opus" in saved.read_text()):
        assert time.monotonic() < deadline
        firefox.run("document.querySelector('#download').click()")  # until it is enabled
        time.sleep(1)
