"""What `--encoder` names."""

from pathlib import Path

from streamload.errors import InputError
from streamload.models import folder
from streamload.models.encoder import Encoder
from streamload_tools.encoder import whisper


def find_encoder(name: str) -> Encoder | None:
    if name == "none":
        return None
    if name in ("whisper-tiny", "whisper-base"):
        return whisper.frozen(name.removeprefix("whisper-"))
    if not name.endswith(".onnx"):
        if encoder := folder.load(name).encoder:
            return encoder
        raise InputError(f"the model {name} has no encoder: for prosody alone, use --encoder none")
    onnx = Path(name).read_bytes()
    try:
        return Encoder(onnx)
    except Exception as error:  # onnxruntime's errors share no narrower base class
        raise InputError(f"{name} is not an encoder's ONNX file") from error
