#!/bin/sh
# Pipe in anything that ffmpeg can open. For a camera or a broadcast, add --live.
# Usage: ffmpeg.sh INPUT [OPTIONS OF streamload run]

input=$1
shift
ffmpeg -nostdin -loglevel error -i "$input" -f s16le -ar 16000 -ac 1 - |
  streamload run --source piped=- --rate 16000 --channels 1 --sample-type int16 "$@"
