import asyncio
import io
import json
import socket
import stat
from http.client import HTTPConnection
from urllib.parse import urlsplit

import msgspec
import numpy as np
import pytest
import soundfile
from aiohttp import web
from aiohttp.test_utils import TestClient, TestServer
from websockets import InvalidStatus
from websockets.sync.client import connect

from streamload import baselines, paths
from streamload.audio.files import decode
from streamload.dashboard.analyses import Analyses
from streamload.dashboard.broadcast import Broadcaster
from streamload.dashboard.server import application
from streamload.dashboard.uploads import MAX_UPLOAD_BYTES
from streamload.frontend.analyser import analyse_chunks
from streamload.models.folder import load
from streamload.pipeline.recording import timeline
from support.published import episode, marker, prediction, status


def ask(url, method="GET", body=None, **headers):
    parts = urlsplit(url)
    connection = HTTPConnection(parts.netloc, timeout=60)
    connection.request(method, f"{parts.path}?{parts.query}", body, headers)
    with connection.getresponse() as response:
        return response.status, response.read().decode()


FORM = {"Content-Type": "multipart/form-data; boundary=next-part"}


def form(recording):
    head = b'--next-part\r\nContent-Disposition: form-data; name="a"; filename="../a"\r\n\r\n'
    return head + recording + b"\r\n--next-part--\r\n"


def lines(url, recording):
    code, text = ask(url, "POST", form(recording), **FORM)
    assert code == 200, text
    return [json.loads(line) for line in text.splitlines()]


def feed(link, **options):
    return connect(link.replace("http", "ws", 1) + "feed", proxy=None, **options)


def test_only_the_holder_of_the_link_on_its_own_page_gets_in(dashboard):
    _, link = dashboard()
    parts = urlsplit(link)
    own, token = f"http://{parts.netloc}", parts.path.strip("/")
    assert parts.hostname == "127.0.0.1"
    assert ask(link, Origin=own)[0] == ask(link, Host="localhost:9000")[0] == 200
    assert ask(link.removesuffix("/"))[0] == 302
    assert ask(link.removesuffix("/"), Origin="https://example.org")[0] == 403
    app = application("token", Broadcaster(), Analyses())
    routes = [
        (route.method, route.resource.canonical.removeprefix("/token").removeprefix("/"))
        for route in app.router.routes()
    ]
    assert ("POST", "export") in routes
    for method, route in routes:
        answers = [
            ask(f"{own}/{route}", method),
            ask(f"{own}/{token[:-1]}/{route}", method),
            ask(f"{own}/%C3%A9/{route}", method),
            ask(link + route, method, Origin="https://example.org"),
            ask(link + route, method, Origin="http://127.0.0.1:1"),
            ask(link + route, method, Origin="null"),
            ask(link + route, method, Host=f"example.org:{parts.port}"),
        ]
        assert {code for code, _ in answers} == {403}
        assert token not in str(answers)
    with pytest.raises(InvalidStatus, match="403"), feed(link, origin="https://example.org"):
        pass
    assert ask(link + "page/../access.py")[0] in (403, 404)
    assert stat.S_IMODE((paths.runtime_dir() / "dashboard.token").stat().st_mode) == 0o600


def test_the_browser_is_opened_without_the_token_on_its_command_line(
    dashboard, tmp_path, monkeypatch
):
    browser = tmp_path / "browser"
    browser.write_text('#!/bin/sh\necho "$1"\n')
    browser.chmod(0o700)
    monkeypatch.setenv("BROWSER", str(browser))
    process, link = dashboard(0, "--open")
    launcher = paths.runtime_dir() / "dashboard.html"
    assert process.stdout.readline().strip() == launcher.as_uri()
    assert link in launcher.read_text()
    assert stat.S_IMODE(launcher.stat().st_mode) == 0o600


def test_a_page_opened_late_gets_the_recent_past(dashboard, publisher):
    _, link = dashboard()
    sent = [status(), prediction()]
    with feed(link) as early:
        publisher.publish(*sent)
        received = []
        while len(received) < len(sent):
            received += json.loads(early.recv(60))["messages"]
    with feed(link) as late:
        assert json.loads(late.recv(60))["messages"] == received
    assert [message for _, message in received] == msgspec.to_builtins(sent)


def test_markers_and_episodes_under_way_outlast_the_history(monkeypatch):
    monkeypatch.setattr("streamload.dashboard.broadcast.HISTORY_S", -1)
    lasting = [marker("one"), marker("two", seq=1), episode(speaker="bo")]
    passing = [status(), episode(speaker="ada"), episode(speaker="ada", end_s=9.0)]

    async def first_batch():
        async def messages():
            for message in lasting + passing:
                yield message

        await (broadcaster := Broadcaster()).follow(messages())
        (app := web.Application()).router.add_get("/", broadcaster.serve)
        async with TestClient(TestServer(app)) as client, client.ws_connect("/") as page:
            return (await page.receive_json())["messages"]

    assert [message for _, message in asyncio.run(first_batch())] == msgspec.to_builtins(lasting)


def test_a_file_gets_the_pipelines_own_timeline_and_its_sound_is_not_kept(dashboard, demo_clip):
    answer = lines(dashboard()[1] + "analyses", demo_clip.read_bytes())
    messages = timeline(analyse_chunks(decode(demo_clip)), [load()], name="file")
    expected = [each.probabilities for each in messages if each.type == "prediction"]
    assert [line["probabilities"] for line in answer if line["type"] == "prediction"] == [
        pytest.approx(each, abs=0.01) for each in expected
    ]
    assert {"levels", "summary", "prediction", "prosody"} < {line["type"] for line in answer}
    assert answer[-1] == {"type": "done"}
    assert list(paths.cache_dir().iterdir()) == []


def test_bad_input_is_explained_and_harms_nothing(dashboard, demo_clip):
    _, link = dashboard()
    clip = demo_clip.read_bytes()
    assert lines(link + "speakers?name=ada", clip)[0]["type"] == "enrolled"
    stored = baselines.load("ada")

    (not_audio,) = lines(link + "analyses", b"not audio")
    assert not_audio["type"] == "error"
    assert "dashboard-" not in not_audio["text"]
    assert "needs" in lines(link + "speakers?name=ada&replace", clip[: len(clip) // 5])[-1]["text"]
    for cause, route in {
        "just been enrolled": "speakers?name=ada",
        "cannot be a speaker name": "speakers?name=../ada",
        "no baseline for bob": "analyses?speaker=bob",
    }.items():
        assert cause in lines(link + route, clip)[-1]["text"]
    kept = lines(link + "analyses?name=../../a", clip[: len(clip) // 5])[-2]
    assert "cut short" in kept["warnings"][0]
    assert ask(link + "export?of=timeline&suffix=.svg", "POST", kept["id"])[1].count("<svg") == 1
    too_long = {"Content-Length": str(MAX_UPLOAD_BYTES + 1)}
    for cause, (code, text) in {
        "expected a form": ask(link + "analyses", "POST", b"bare"),
        "has restarted": ask(link + "export?suffix=.csv", "POST", f"{kept['id']} gone"),
        "no export to": ask(link + "export?suffix=/../a.csv", "POST", kept["id"]),
        "over 2 GB": ask(link + "analyses", "POST", **too_long),
    }.items():
        assert (code, cause in text) == (400, True), text
    assert baselines.names() == ["ada"]
    assert baselines.load("ada").frames.tobytes() == stored.frames.tobytes()


def test_stopping_in_the_middle_of_a_file_leaves_nothing(dashboard, speech):
    process, link = dashboard()
    parts = urlsplit(link)
    connection = HTTPConnection(parts.netloc, timeout=60)
    soundfile.write(long := io.BytesIO(), np.tile(speech, 40), 16_000, format="WAV")
    connection.request("POST", parts.path + "analyses", form(long.getvalue()), FORM)
    with connection.getresponse() as response:
        assert json.loads(response.readline())["type"] == "levels"
        process.terminate()
        assert b'"done"' not in b"".join(response.fp)
    assert process.wait(60) == 0
    assert "Traceback" not in process.stderr.read()
    assert list(paths.cache_dir().iterdir()) == []


def test_a_port_in_use_is_named(refusal):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "--port" in refusal("dashboard", "--port", taken.getsockname()[1])
