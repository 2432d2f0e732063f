"""A recording's transcript in each of the output formats."""

import json
import tempfile
from pathlib import Path
from typing import Literal, get_args

from lipcue.data.ctm import Segment, ctm_lines
from lipcue.data.subtitles import SubtitleWriter
from lipcue.system.recogniser import Recogniser

Format = Literal["text", "json", "ctm", "textgrid", "srt", "vtt"]
SUFFIXES = {name: name for name in get_args(Format)} | {"text": "txt", "textgrid": "TextGrid"}


def transcript_lines(recogniser: Recogniser, file: Path, key: str, format: Format) -> list[str]:
    if format == "text":
        return [" ".join([key, *recogniser.symbols(file)])]
    words = recogniser.transcribe(file)
    if format == "ctm":
        return list(ctm_lines(key, words))
    if format == "srt" or format == "vtt":
        writer = SubtitleWriter(format)
        return writer.header_lines + writer.format_words(words)
    if format == "json":
        text = " ".join(word.label for word in words)
        record = {"file": str(file), "text": text, "segments": [vars(word) for word in words]}
        return [json.dumps(record, ensure_ascii=False)]
    from lipcue.data.textgrid import write_textgrid

    confidences = [Segment(f"{word.confidence:.2f}", word.start, word.end) for word in words]
    with tempfile.TemporaryDirectory() as folder:  # praatio writes only to files
        tiers = {"transcript": words, "confidence": confidences}
        write_textgrid(Path(folder, "grid"), tiers, recogniser.duration(file))
        return Path(folder, "grid").read_text("utf-8").splitlines()
