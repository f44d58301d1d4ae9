"""The headings that have a meaning, as `heading_key` spells them. The first one found counts."""

FILE = (
    *("file", "path", "filename", "file_name", "filepath", "file_path"),
    *("audio", "audio_file", "audio_path", "audio_filepath", "wav", "wav_file", "wav_path"),
)
SPEAKER = tuple(
    f"{who}{suffix}"
    for who in ("speaker", "spk", "participant", "subject", "actor", "talker", "person")
    for suffix in ("", "_id", "id", "_name", "_no", "_number")
)
START = ("start", "start_s", "start_time", "start_sec", "start_seconds", "begin", "onset")
END = ("end", "end_s", "end_time", "end_sec", "end_seconds", "stop")
NAME = (*FILE, "name", "clip", "recording", "utterance")
KNOWN = frozenset((*NAME, *SPEAKER, *START, *END))
