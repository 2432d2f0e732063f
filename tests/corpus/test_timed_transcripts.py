"""Subtitles, ELAN files and lipcue's own output, read as a recording's transcript."""

import mimetypes
import random
from types import SimpleNamespace
from xml.etree import ElementTree

import pytest

from lipcue.annotation.formats import CUE_COLUMNS, SYLLABLE_COLUMNS
from lipcue.core.errors import LipcueError
from lipcue.core.files import write_lines
from lipcue.corpus.corpus import Corpus
from lipcue.corpus.folder import Folder
from lipcue.corpus.options import CorpusOptions
from lipcue.corpus.timed_transcripts import is_same_transcript
from lipcue.corpus.transcripts import read_entries
from lipcue.data.ctm import Segment
from lipcue.data.elan import write_eaf
from lipcue.data.recordings import SOUND_SUFFIXES, VIDEO_SUFFIXES
from lipcue.data.sheets import csv_lines
from lipcue.system.transcripts import SUFFIXES, transcript_lines

EXPECTED = ({"cuer-s1": "b a", "cuer-s2": "m i"}, [])
SRT = "1\n00:00:01,000 --> 00:00:02,000\n<i>b</i>\n[bruit] a\n"
EXPORT = "default\t\t520\t1500\t980\tb\ndefault\t\t1500\t2400\t900\ta\n"


def make_segments(text):
    return [Segment(label, n / 2, n / 2 + 0.5, 0.9) for n, label in enumerate(text.split())]


def write_tiers(path, media_files=(), **texts):
    write_eaf(path, {name: make_segments(text) for name, text in texts.items()}, media_files)


def format_transcript(name, text, output_format):
    recogniser = SimpleNamespace(
        transcribe=lambda _: make_segments(text),
        symbols=lambda _: text.split(),
        duration=lambda _: 9,
    )
    return "\n".join(transcript_lines(recogniser, f"{name}.mp4", name, output_format)) + "\n"


@pytest.mark.parametrize("output_format", SUFFIXES)
def test_output_of_transcribe_is_read_back(read, output_format):
    text = " ".join(random.Random(0).choices(["b", "ɔ̃", "ʒ", "u", "ʁ"], k=60))
    files = {f"s1.{SUFFIXES[output_format]}": format_transcript("s1", text, output_format)}
    assert read(files | {"s2.txt": "m i"})[:2] == ({"cuer-s1": text, "cuer-s2": "m i"}, [])


@pytest.mark.parametrize("output_format", ["text", "json", "ctm"])
def test_printed_output_for_several_recordings_is_read_back(read, output_format):
    parts = (format_transcript(*pair, output_format) for pair in [("s1", "b a"), ("s2", "m i")])
    assert read({f"all.{SUFFIXES[output_format]}": "".join(parts)})[:2] == EXPECTED


@pytest.mark.parametrize("output_format", SUFFIXES)
def test_unrecognised_span_is_an_error_even_if_remarks_are_dropped(read, output_format):
    files = {f"s1.{SUFFIXES[output_format]}": format_transcript("s1", "b [?] a", output_format)}
    [message] = read(files | {"s2.txt": "m i"}, brackets="drop")[1]
    assert "[?] marks a part of s1" in message


def test_first_word_that_is_the_recordings_name_is_ambiguous(read):
    [message] = read({"a.txt": "a m i"}, ["a.mp4"])[1]
    assert "'a' may be the recording's name" in message
    assert read({"a.txt": "a m i ."}, ["a.mp4"])[:2] == ({"cuer-a": "a m i"}, [])


@pytest.mark.parametrize(
    "files",
    [
        {"s1.srt": SRT},
        {"s1.fr-FR.srt": SRT},
        {"s1.mp4.SRT": SRT},
        {"s1.align": "0 18000 sil\r\n18000 23250 b\r\n23250 23500 sp\r\n23500 30000 a\r\n"},
        {"s1.txt": EXPORT},
        {"export.txt": EXPORT.replace("\n", "\ts1.eaf\tC:/films/s1.eaf\n")},
        {"s1.txt": "sil b a", "s1.srt": SRT, "s1.json": '{"fps": 25}'},
    ],
)
def test_other_programs_files_are_read(read, files):
    assert read(files | {"s2.txt": "m i"})[:2] == EXPECTED


def test_cue_table_of_annotate_gives_its_phones(read, tmp_path):
    syllables = [("in/s1.mp4", "b a"), ("in/s1.mp4", ""), ("in/s2.mp4", "m"), ("in/s2.mp4", "i")]
    rows = ({"file": name, "word": "x", "phones": phones} for name, phones in syllables)
    table = [SYLLABLE_COLUMNS, *(list(map(row.get, SYLLABLE_COLUMNS)) for row in rows)]
    write_lines(tmp_path / "cues.csv", csv_lines(table))
    write_lines(tmp_path / "s1.csv", csv_lines([CUE_COLUMNS, ("s1.mp4", 0, 1, 2, 5, "side", 1)]))
    assert read({})[:2] == EXPECTED
    assert "none of its tiers" in read.unused["s1.csv"]


def test_tiers_of_annotate_give_their_words_and_cues_alone_give_none(read, tmp_path):
    write_tiers(tmp_path / "s1.eaf", shape="4", position="side", words="b a", phones="p a")
    write_tiers(tmp_path / "s2.eaf", shape="5", position="mouth", confidence="1", phase="move")
    assert "s2.eaf: none of its tiers (shape, " in read({})[1][0]
    assert read({"s2.txt": "m i"})[:2] == EXPECTED
    assert "none of its tiers" in read.unused["s2.eaf"]


def test_tiers_of_annotate_with_an_unobserved_span_are_not_a_whole_transcript(read, tmp_path):
    write_tiers(tmp_path / "s1.eaf", shape="4", position="side", unobserved="[?]", words="b a")
    assert "may lack what was cued" in read({"s2.txt": "m i"})[1][0]
    assert read({}, column="words")[:2] == EXPECTED


def test_competing_tiers_are_named_until_column_chooses(read, tmp_path):
    write_tiers(tmp_path / "s1.eaf", default="", Anna="b a", Ben="m a", notes="flou")
    [message] = read({"s2.txt": "m i"})[1]
    assert "choose among Anna, Ben with --column" in message
    assert read({}, column="anna")[:2] == EXPECTED
    assert "no tier is named 'Zoé'" in read({}, column="Zoé")[1][0]


def test_competing_files_are_named(read):
    [message] = read({"s1.fr.srt": SRT, "s1.en.srt": SRT.replace("b<", "m<"), "s2.txt": "m i"})[1]
    assert "s1.fr.srt" in message and "s1.en.srt" in message


def test_case_and_punctuation_distinguish_phones_but_not_words():
    assert is_same_transcript("Bonjour, l’ami !", "bonjour l' ami")
    assert not is_same_transcript("Bonjour, l’ami !", "bonjour les amis")
    assert not is_same_transcript("S a", "s a")


def test_eaf_is_paired_by_its_media_link_unless_the_recording_has_a_transcript(read, tmp_path):
    write_tiers(tmp_path / "corrigé 2.eaf", [tmp_path / "s1.mp4"], default="b a")
    assert read({"s2.txt": "m i"})[:2] == EXPECTED
    assert read({"s1.txt": "a"})[0]["cuer-s1"] == "a"
    assert "s1.txt" in read.unused["corrigé 2.eaf"]


def test_unnamed_export_belongs_to_the_only_recording_beside_it(read):
    files = {"elan_export.txt": EXPORT, "s2.srt": SRT.replace("b<", "m<")}
    assert read(files, ["s1.mp4"])[:2] == ({"cuer-s1": "b a"}, [])
    assert "names no recording" in read.unused["s2.srt"]
    assert "s1.mp4: no transcript" in read({})[1][0]
    assert "names no recording" in read.unused["elan_export.txt"]


def test_file_given_for_one_recording_needs_no_name(tmp_path):
    (tmp_path / "take 2.srt").write_text(SRT)
    corpus = Corpus(Folder.of_files([tmp_path / "a.mp4"], tmp_path / "take 2.srt"), CorpusOptions())
    assert (list(corpus.transcribed.text.values()), corpus.faults) == ([["b", "a"]], [])


def test_file_in_an_unsupported_format_is_named(read):
    [message] = read({"s1.docx": "b a", "s2.txt": "m i"})[1]
    assert message.startswith("s1.mp4: no transcript (s1.docx: neither a recording nor")


@pytest.mark.parametrize("name", ["s1.srt", "s1.vtt", "s1.ass", "s1.eaf", "s1.json", "s1.txt"])
def test_damaged_file_raises_only_lipcue_errors(tmp_path, name):
    path, rng = tmp_path / name, random.Random(0)
    write_tiers(tmp_path / "s1.eaf", default="b a")
    samples = {
        "s1.ass": "[Events]\nDialogue: 0,0:00:01.00,0:00:02.00,Default,,0,0,0,,{\\i1}b\\Na\n",
        "s1.eaf": (tmp_path / "s1.eaf").read_text(),
        "s1.txt": EXPORT,
    }
    content = samples.get(name) or format_transcript("s1", "b a", path.suffix[1:])
    outcomes = set()
    for _ in range(60):
        start = rng.randrange(len(content))
        insertion = rng.choice(["", "\n", "\t", ",", "9" * 30, "\0", "x"])
        path.write_text(content[:start] + insertion + content[start + rng.randrange(4) :])
        try:
            outcomes.add(type(read_entries(path, {"s1"}, CorpusOptions())))
        except LipcueError:
            outcomes.add(LipcueError)
    assert outcomes == {list, LipcueError}


def test_eaf_links_are_plain_paths_with_types_independent_of_the_machine(tmp_path, monkeypatch):
    monkeypatch.setitem(mimetypes.types_map, ".mts", "model/vnd.mts")
    suffixes = sorted(VIDEO_SUFFIXES | SOUND_SUFFIXES)
    files = [tmp_path / "Séance 1" / f"élève #1 & 50%{suffix.upper()}" for suffix in suffixes]
    (tmp_path / "out").mkdir()
    write_tiers(tmp_path / "out/a.eaf", files)
    links = ElementTree.parse(tmp_path / "out/a.eaf").findall("HEADER/MEDIA_DESCRIPTOR")
    for link, file, suffix in zip(links, files, suffixes, strict=True):
        assert link.get("MEDIA_URL") == f"file://{file}"
        assert link.get("RELATIVE_MEDIA_URL") == f"../Séance 1/{file.name}"
        assert link.get("MIME_TYPE").startswith("video/" if suffix in VIDEO_SUFFIXES else "audio/")
    assert links[suffixes.index(".mts")].get("MIME_TYPE") == "video/*"
