"""The conversation with the speaker: consent, the level check, then each block."""

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager
from pathlib import Path

import numpy as np
from rich.console import Console
from rich.padding import Padding
from rich.prompt import Confirm
from rich.text import Text

from streamload.errors import InputError, StreamloadError
from streamload.features.pauses import percentiles
from streamload.frontend.analyser import analyse
from streamload.frontend.frames import RATE_HZ, Floats, seconds
from streamload.pipeline.gate import stretches
from streamload.record.protocol import LoadTask, SessionBlock
from streamload.record.script import Cue
from streamload.record.session import Session

OpenMicrophone = Callable[[], AbstractContextManager[Iterator[Floats]]]
"""Opens the microphone. It is open during a take, and at no other time."""

CHECK_S = 4
CHECK_TEXT = "This is how loudly I speak when I read something aloud."
PULSES_BPM = range(30, 231)

FULL_SCALE = 0.99
MOST_CLIPPED = 0.001  # of the samples
QUIETEST_DB = -45  # of the loud frames
LEAST_ABOVE_NOISE_DB = 15
LEAST_SPEECH = 0.25  # of the time

CONSENT = (
    "Your voice will be recorded and kept in {folder}, under the name {speaker}, to train a model. "
    "Nothing is sent anywhere. You can stop at any time with Ctrl-C, and withdraw by deleting "
    "the folder of your name, your rows in the manifest and any model trained on them."
)
CAUTIONS: dict[LoadTask, str] = {
    "cognitive_load": "Some blocks ask you to tell red, green, blue and yellow apart. Mistakes do "
    "not matter: keep going.",
    "physical_load": "Exercise only as hard as is safe for you. Do not take part if you have a "
    "heart or lung condition or have been advised against exercise, and stop at once if you feel "
    "dizzy, unwell or in pain.",
}


class _YesOrNo(Confirm):
    """Takes the whole words too, where `Confirm` takes only their first letters."""

    def process_response(self, value: str) -> bool:
        word = value.strip(" \t\r.!").lower()
        return super().process_response(word[0] if word in ("yes", "no") else word)


class Guide:
    def __init__(self, microphone: OpenMicrophone) -> None:
        self._microphone = microphone
        # The ink is the Stroop task itself, so it is shown even where colour is turned off.
        self._console = Console(
            stderr=True, color_system="256", no_color=False, markup=False, highlight=False
        )

    def say(self, text: str, *, wrap: bool = True) -> None:
        self._console.print(text, soft_wrap=not wrap, emoji=False)

    def ask_consent(self, folder: Path, speaker: str, task: LoadTask) -> None:
        self.say(f"{CONSENT.format(folder=folder, speaker=speaker)}\n\n{CAUTIONS[task]}\n")
        if not self._confirm("Do you agree to be recorded?", default=False):
            raise InputError("consent was not given, so nothing was recorded")

    def check_level(self) -> None:
        while True:
            self._console.input("\nLevel check: press Enter, then read the sentence aloud. ")
            samples = self._record([Cue(0, Text(CHECK_TEXT))], CHECK_S)
            fault = missing_speech(samples) or level_fault(samples)
            self.say(fault or "The level is good. Keep it, and your distance, the same throughout.")
            if not fault or not self._confirm("Check again?", default=True):
                return

    def run(self, session: Session) -> None:
        for number, block in session.remaining():
            while not self._try_block(session, number, block):
                self.say("That take was not saved, so the block starts again.")

    def _try_block(self, session: Session, number: int, block: SessionBlock) -> bool:
        plan = session.plan
        script = block.script(plan.take_s)
        self._console.print(f"\nBlock {number} of {len(plan.blocks)}", style="bold")
        self.say(script.instructions)
        pulse_bpm = self._wait_for_start(ask_pulse=plan.task == "physical_load")
        samples = self._record(script.cues, plan.take_s)
        if fault := missing_speech(samples):
            self.say(fault)
            return False
        session.save(number, samples, pulse_bpm)
        self.say(f"Saved. {level_fault(samples) or ''}")
        if script.letters:
            typed = self._console.input("Type the letters in order: ")
            is_right = "".join(filter(str.isalpha, typed)).upper() == script.letters
            self.say("Right." if is_right else f"They were {' '.join(script.letters)}.")
        return True

    def _wait_for_start(self, *, ask_pulse: bool) -> int | None:
        if not ask_pulse:
            self._console.input("Press Enter to start. ")
            return None
        prompt = "Type your pulse if you know it, and press Enter to start. "
        while typed := self._console.input(prompt).strip():
            if typed in map(str, PULSES_BPM):
                return int(typed)
            self.say(f"A pulse is {PULSES_BPM[0]} to {PULSES_BPM[-1]} beats a minute.")
        return None

    def _record(self, cues: Sequence[Cue], length_s: float) -> Floats:
        """The audio is the clock, so cues and sound stay in step however busy the machine is."""
        chunks, recorded, wanted, to_show = [], 0, round(length_s * RATE_HZ), deque(cues)
        with self._microphone() as sound, self._console.screen():
            for chunk in sound:
                while to_show and to_show[0].at_s * RATE_HZ <= recorded:
                    self._console.clear()
                    self._console.print(Padding(to_show.popleft().text, (2, 2)), width=80)
                chunks.append(chunk)
                recorded += len(chunk)
                if recorded >= wanted:
                    return np.concatenate(chunks)[:wanted]
        raise StreamloadError("the microphone stopped in the middle of a take")

    def _confirm(self, question: str, *, default: bool) -> bool:
        return _YesOrNo.ask(question, default=default, console=self._console)


def missing_speech(samples: Floats) -> str | None:
    """Why there is too little speech to use, or None if there is enough."""
    if not samples.any():
        return "The microphone gives no sound: is it muted, or is this program denied access?"
    frames = analyse(samples)
    speech = sum(stretch.size for stretch in stretches(frames))
    if speech < LEAST_SPEECH * len(frames):
        return f"Only {seconds(speech):.0f} s of speech was heard: is this the right microphone?"
    return None


def level_fault(samples: Floats) -> str | None:
    """What to change about the level, or None if it is good."""
    noise_db, loud_db = percentiles(analyse(samples)["level_db"], 5, 95)
    if np.mean(np.abs(samples) >= FULL_SCALE) > MOST_CLIPPED:
        return "The sound is clipped: turn the microphone down, or move back."
    if loud_db < QUIETEST_DB:
        return f"The voice is faint ({loud_db:.0f} dB): turn the microphone up, or move closer."
    if loud_db - noise_db < LEAST_ABOVE_NOISE_DB:
        return "The room is nearly as loud as the voice: move closer, or find a quieter place."
    return None
