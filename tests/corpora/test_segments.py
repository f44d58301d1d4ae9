import datetime

import numpy as np
import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st

from streamload.corpora import load
from streamload.errors import InputError
from support.media import write_wav

SPANS = [(0.5, 2.0), (2.25, 4.0)]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return write_wav(tmp_path_factory.mktemp("talk") / "a.wav", np.zeros(5 * 16_000)).parent


def spans_of(path, columns=()):
    dataset = load([path], label=None, columns=columns)
    assert not dataset.skipped
    return [(row.start_s, row.end_s) for row in dataset.rows]


def spans(folder, headings, cells, columns=()):
    lines = [f"file,{headings}", *(f"a.wav,{each}" for each in cells.split("|"))]
    (folder / "m.csv").write_text("\n".join(lines))
    return spans_of(folder / "m.csv", columns)


@pytest.mark.parametrize(
    ("headings", "cells"),
    [
        *(
            (pair, "0.5,2|2.25,4")
            for pair in (
                "onset,offset",
                "StartTime,EndTime",
                "start_time,stop_time",
                "tmin,tmax",
                "xmin,xmax",
                "Begin Time (s),End Time (s)",
                "segment_start,segment_end",
                "t_start,t_end",
            )
        ),
        ("start,duration", "0.5,1.5|2.25,1.75"),
        ("offset,duration", "0.5,1.5|2.25,1.75"),
        ("end,dur_ms", "2,1500|4,1750"),
        ("start,end,duration", "0.5,2,5|2.25,4,5"),
        ("start_ms,End [ms]", "500,2000|2250,4000"),
        ("start,end", "500 ms,2s|2250ms,4 sec"),
        ("start,end", "0 days 00:00:00.500000,0 days 00:00:02|0:00:02.25,0:04"),
        (
            "Begin Time - hh:mm:ss.ms,Begin Time - msec,End Time - ss.msec,Duration - msec",
            "00:00:00.500,500,2.0,1500|00:00:02.250,2250,4.0,1750",
        ),
    ],
)
def test_usual_headings_and_units_give_the_same_segments(folder, headings, cells):
    assert spans(folder, headings, cells) == SPANS


@pytest.mark.parametrize(
    ("headings", "cells"),
    [
        ("start,end", "0 days,NaT"),
        ("duration", "4.9"),
        ("end_of_turn,time", "yes,14:02"),
    ],
)
def test_whole_files_stay_whole(folder, headings, cells):
    assert spans(folder, headings, cells) == [(None, None)]


@pytest.mark.parametrize(
    ("headings", "cells", "named"),
    [
        ("from,to", "0.5,2", "from"),
        ("start_sample,end_sample", "8000,32000", "start_sample"),
        ("start,length", "0.5,1.5", "length"),
        ("speech_start,end", "0.5,2", "speech_start"),
        ("offset", "0.5", "offset"),
        ("Begin Time - PAL,End Time - PAL", "00:00:00:12,00:00:02:00", "Begin Time - PAL"),
        ("Anfang,Ende", "0.5,2|2.25,4", "Anfang"),
        ("time", "0.5-2|2.25-4", "time"),
        ("onset,begin,end", "0.5,0.7,2", "begin"),
        ("start,end", "0,2000|2250,4000", "start"),
        ("start,end", "?,2", "start"),
    ],
)
def test_times_that_cannot_be_placed_are_refused_by_name(folder, headings, cells, named):
    with pytest.raises(InputError, match=f"'{named}'"):
        spans(folder, headings, cells)


@pytest.mark.parametrize(
    ("cells", "columns", "expected"),
    [
        ("0.5,2|2.25,4", ["start=from", "END = To"], SPANS),
        ("500,1.5|2250,1.75", {"start_ms": "from", "duration": "to"}, SPANS),
        ("0.5,2", ["start="], [(None, None)]),
    ],
)
def test_a_user_can_name_the_times_or_say_that_there_are_none(folder, cells, columns, expected):
    assert spans(folder, "From,To", cells, columns) == expected


@pytest.mark.parametrize(
    ("columns", "cause"),
    [
        (["start=onste"], "no such column"),
        (["begin=From"], "the roles are"),
        (["start"], "ROLE=HEADING"),
        (["start=From", "start_ms=To"], "twice"),
        (["start=From"], "'To' may hold"),
    ],
)
def test_a_slip_in_naming_a_column_is_refused(folder, columns, cause):
    with pytest.raises(InputError, match=cause):
        spans(folder, "From,To", "0.5,2", columns)


def test_audformats_parquet_durations(folder):
    starts = pa.array([0, 2_250_000_001], pa.duration("ns"))
    ends = pa.array([2_000_000_000, None], pa.duration("ns"))
    pq.write_table(
        pa.table({"file": ["a.wav"] * 2, "start": starts, "end": ends}), folder / "m.parquet"
    )
    assert spans_of(folder / "m.parquet") == [(None, 2.0), (pytest.approx(2.25), None)]


def test_minutes_and_seconds_that_a_workbook_took_for_hours_and_minutes(folder):
    book = openpyxl.Workbook()
    book.active.append(["file", "start", "end"])
    book.active.append(["a.wav", datetime.time(0, 2), datetime.time(0, 0, 4)])
    book.active["B2"].number_format = "h:mm"
    book.save(folder / "m.xlsx")
    assert spans_of(folder / "m.xlsx") == [(2, 4)]


@given(st.integers(1, 10**7), st.integers(1, 10**5))
def test_milliseconds_and_a_clock_agree(folder, start, length):
    clocks = (datetime.timedelta(milliseconds=each) for each in (start, start + length))
    on_a_clock = spans(folder, "tmin,tmax", ",".join(map(str, clocks)))
    assert spans(folder, "onset_ms,duration_ms", f"{start},{length}") == [
        pytest.approx(on_a_clock[0])
    ]
