"""The manual's pages, and a reader who types what they say."""

import os
import re
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

from support.daemon import PATIENCE_S, cli, wait_for

CHECKOUT = Path(__file__).parents[2]
PAGES = [CHECKOUT / "README.md", *sorted(CHECKOUT.glob("docs/*.md"))]
FENCE = re.compile(r"^ *```(\w*)\n(.*?)^ *```", re.DOTALL | re.MULTILINE)
# Installing is tested apart, and a command that measures a whole corpus takes minutes.
NOT_TYPED = re.compile(r"pip install|STREAMLOAD_CORPORA|\$C/")
# The commands that run until Ctrl+C, and what each prints once it is working.
ENDLESS = {
    "streamload run": "prediction/",
    "streamload subscribe": "prediction",
    "streamload dashboard": "http://",
    "python examples/": "\n",
}


def blocks(page, *languages):
    """The language and the text of each block of code, in order."""
    found = FENCE.findall((CHECKOUT / page).read_text())
    return [(language, text) for language, text in found if language in languages]


def commands(block):
    return block.replace("\\\n", "").splitlines()


class Reader:
    """Types commands into a shell in the working folder. Each must succeed."""

    def __init__(self):
        path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
        self._environment = os.environ | {"PATH": path, "LOKY_MAX_CPU_COUNT": "1"}
        self._outputs = {}

    def follow(self, page):
        for language, block in blocks(page, "sh", "python"):
            if language == "python":
                Path("example.py").write_text(block)
            for command in ["python example.py"] if language == "python" else commands(block):
                if not NOT_TYPED.search(command):
                    self.type(command)

    def type(self, command):
        printed, errors = Path("printed.out"), Path("printed.err")
        awaited = next((text for start, text in ENDLESS.items() if command.startswith(start)), None)
        with printed.open("w") as out, errors.open("w") as err:
            shell = subprocess.Popen(
                ["bash", "-c", command],
                stdin=subprocess.DEVNULL,
                stdout=out,
                stderr=err,
                env=self._environment,
                start_new_session=True,
            )
        try:
            if awaited:
                wait_for(lambda: awaited in printed.read_text() or shell.poll() is not None)
                _signal(shell, signal.SIGINT)
            code = shell.wait(10 * PATIENCE_S)
        except BaseException as error:
            _signal(shell, signal.SIGKILL)
            error.add_note(f"{command}\n{errors.read_text()}")
            raise
        assert code == 0, f"{command}\n{errors.read_text()}"
        self._outputs[command] = printed.read_text()

    def saw(self, words):
        """What the first command with these words in it printed."""
        return next(text for command, text in self._outputs.items() if words in command)

    def close(self):
        cli("stop")


def _signal(shell, number):
    with suppress(ProcessLookupError):
        os.killpg(shell.pid, number)
