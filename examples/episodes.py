"""React when a voice becomes agitated. Run `streamload start`, then `python episodes.py`."""

from contextlib import suppress

import streamload

with suppress(KeyboardInterrupt), streamload.Subscriber("episode/emotion/") as episodes:
    for episode in episodes:
        who = episode.speaker or episode.stream
        if episode.name == "high_arousal" and episode.phase == "start":
            print(f"{who} is worked up: dim the lights", flush=True)
        elif episode.name == "high_arousal":
            print(f"{who} is calm again, after {episode.end_s - episode.start_s:.0f} s", flush=True)
