"""A real microphone without hardware: a private PulseAudio server that records what it plays."""

import os
import signal
import subprocess
import time
from pathlib import Path
from typing import Self

RATE_HZ = 48_000
DEVICE = "vmic"


class VirtualMicrophone:
    """The default input, and the device "vmic", of any process started with `env`."""

    def __init__(self, folder: Path) -> None:
        self._folder, self._socket = folder, folder / "pulse.sock"
        self._server: subprocess.Popen[bytes] | None = None
        self._players: list[subprocess.Popen[bytes]] = []
        route = f'{{ type pulse; server "unix:{self._socket}"; device "{DEVICE}.monitor" }}'
        (folder / "asound.conf").write_text(f"pcm.default {route}\npcm.{DEVICE} {route}\n")
        (folder / "client.conf").write_text("autospawn = no\nenable-shm = no\n")
        self.env = {
            "ALSA_CONFIG_PATH": str(folder / "asound.conf"),  # so no real card is ever opened
            "PULSE_SERVER": f"unix:{self._socket}",
            "PULSE_CLIENTCONFIG": str(folder / "client.conf"),
            "PULSE_COOKIE": str(folder / "cookie"),
        }

    def __enter__(self) -> Self:
        self.plug_in()
        return self

    def __exit__(self, *_: object) -> None:
        self.unplug()

    def plug_in(self) -> None:
        homes = dict.fromkeys(("HOME", "XDG_RUNTIME_DIR", "XDG_CONFIG_HOME"), str(self._folder))
        settings = ["use-pid-file=no", "exit-idle-time=-1", "realtime=no", "high-priority=no"]
        modules = [
            f"module-null-sink sink_name={DEVICE} rate={RATE_HZ} channels=1 norewinds=1",
            f"module-native-protocol-unix socket={self._socket} auth-anonymous=1",
        ]
        self._server = subprocess.Popen(
            ["pulseaudio", "-n", *(f"--{x}" for x in settings), *(f"--load={x}" for x in modules)],
            env=os.environ | self.env | homes,
            stderr=subprocess.DEVNULL,
        )
        while not self._socket.exists():
            if self._server.poll() is not None:
                raise RuntimeError("PulseAudio did not start")
            time.sleep(0.02)

    def unplug(self) -> None:
        for process in filter(None, [self._server, *self._players]):
            process.kill()
            process.wait()
        self._socket.unlink(missing_ok=True)

    def freeze(self) -> None:
        assert self._server
        self._server.send_signal(signal.SIGSTOP)

    def thaw(self) -> None:
        assert self._server
        self._server.send_signal(signal.SIGCONT)

    def start_playing(self, path: Path) -> subprocess.Popen[bytes]:
        """Speak a WAV, FLAC or Ogg file into the microphone, in the background."""
        command = ["paplay", f"--device={DEVICE}", "--latency-msec=200", str(path)]
        player = subprocess.Popen(command, env=os.environ | self.env, stderr=subprocess.DEVNULL)
        self._players.append(player)
        return player

    def play(self, path: Path) -> None:
        """The same, but return when it has been heard."""
        if self.start_playing(path).wait():
            raise RuntimeError(f"PulseAudio cannot play {path}")

    def listeners(self) -> int:
        """How many streams hold the microphone open."""
        command = ["pactl", "list", "short", "source-outputs"]
        return len(subprocess.check_output(command, env=os.environ | self.env).splitlines())
