"""Text extraction from subtitles, ELAN files and TextGrids."""

import pytest
from pympi.Elan import Eaf

from lipcue.core.errors import LipcueError
from lipcue.data.ctm import Segment
from lipcue.data.elan import read_eaf, write_eaf
from lipcue.data.plain_text import read_plain_text
from lipcue.data.textgrid import write_textgrid

SRT = """1
00:00:01,000 --> 00:00:03,500
{\\an8}<i>Bonjour à tous, nous allons</i>
parler de l'

2
00:00:03,600 --> 00:00:05,000
<font color="#ffff00">automne...</font> [Musique]

3
00:00:05,100 --> 00:00:06,000
...et du jardin.
4
00:00:07,000 --> 00:00:09,000
- (rires) Tom &amp; Léa ?
- MARIE : Peut-être

5
00:00:20,000 --> 00:00:21,000
♪ Musique douce ♪
♪ Il a
21
"""
VTT = """WEBVTT - titre
Kind: captions

STYLE
::cue { color: red }

introduction
00:01.000 --> 00:03.500 align:start position:0%
<v Marie>Bonjour<00:00:01.500><c> à</c><00:00:02.000><c> tous,</c> nous allons
parler de l'

NOTE ceci est
un commentaire

second
00:03.600 --> 00:06.000
automne et du jardin.

00:07.000 --> 00:09.000
&gt;&gt; Tom &amp; Léa ?
&gt;&gt; Peut-être

00:20.000 --> 00:21.000
Il a 21
"""
ASS = """[Script Info]
ScriptType: v4.00+

[Events]
Format: Layer, Start, End, Style, Name, MarginL, MarginR, MarginV, Effect, Text
Dialogue: 0,0:00:20.00,0:00:21.00,Default,,0,0,0,,Il a\\h21
Comment: 0,0:00:00.00,0:00:01.00,Default,,0,0,0,,à revoir
Dialogue: 0,0:00:01.00,0:00:03.50,Default,Marie,0,0,0,,{\\i1}Bonjour à tous, nous allons\\Nparler
Dialogue: 0,0:00:03.60,0:00:06.00,Default,,0,0,0,,de l'automne et du jardin.
Dialogue: 0,0:00:07.00,0:00:09.00,Default,,0,0,0,,– Tom & Léa ? – Peut-être
"""
SENTENCES = [
    "Bonjour à tous, nous allons parler de l'automne et du jardin.\n",
    "Tom & Léa ?\n",
    "Peut-être\n",
    "Il a 21\n",
]


@pytest.mark.parametrize(("name", "content"), [("a.srt", SRT), ("a.VTT", VTT), ("a.ass", ASS)])
@pytest.mark.parametrize(("encoding", "newline"), [("utf-8", "\n"), ("utf-16", "\r\n")])
def test_subtitles_give_whole_sentences_without_markup(tmp_path, name, content, encoding, newline):
    (tmp_path / name).write_text(content, encoding, newline=newline)
    assert read_plain_text(tmp_path / name) == SENTENCES


def test_scrolling_captions_give_each_line_once(tmp_path):
    (tmp_path / "a.vtt").write_text(
        "WEBVTT\n\n00:00.000 --> 00:02.000\n \nil<00:00:01.000><c> fait</c>\n\n"
        "00:02.000 --> 00:02.010\nil fait\n \n\n"
        "00:02.010 --> 00:04.000\nil fait\ntrès<00:00:03.000><c> beau</c>\n"
    )
    assert read_plain_text(tmp_path / "a.vtt") == ["il fait très beau\n"]


def test_unrecognised_span_ends_the_sentence_and_is_no_word(tmp_path):
    (tmp_path / "a.srt").write_text("1\n00:00:01,000 --> 00:00:03,000\nil fait [?] beau\n")
    assert read_plain_text(tmp_path / "a.srt") == ["il fait\n", "beau\n"]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.srt", "1\n00:00:01 --> 00:00:03\noui\n", r"a\.srt:2: invalid subtitle timing"),
        ("a.srt", "Il fait beau.\n", "no srt subtitles"),
        ("a.vtt", "Il fait beau.\n", "no vtt subtitles"),
        ("a.txt", SRT, r"a\.txt:2: times would be read as words"),
        ("a.txt", "A\t\t0\t5\toui\nA\t\tn/a\t9\tnon\n", "times would be read as words"),
        ("a.eaf", "<ANNOTATION_DOCUMENT>\n<HEADER", "invalid ELAN file .*line 2"),
    ],
)
def test_invalid_file_raises_with_its_location(tmp_path, name, content, message):
    (tmp_path / name).write_text(content)
    with pytest.raises(LipcueError, match=message):
        list(read_plain_text(tmp_path / name))


@pytest.mark.parametrize("name", ["a.eaf", "a.TextGrid"])
def test_tiers_give_each_speakers_words_once(tmp_path, name):
    tiers = {
        "Marie": [Segment("Il fait", 0, 1), Segment("beau. [rire]", 1, 2)],
        "Marie aligné": [
            Segment(w, i / 2, i / 2 + 0.5) for i, w in enumerate(["il", "fait", "beau"])
        ],
        "Paul": [Segment("sil", 0, 2), Segment("oui très beau", 2, 3), Segment("on sort", 3, 4)],
        "phones": [Segment("i", 0, 1)],
        "Commentaires": [Segment("à revoir", 0, 1)],
        "shape": [Segment("5", 0, 1)],
    }
    if name.endswith("eaf"):
        write_eaf(tmp_path / name, tiers, [])
    else:
        write_textgrid(tmp_path / name, tiers)
    assert read_plain_text(tmp_path / name) == ["Il fait beau.\n", "oui très beau\n", "on sort\n"]


def test_read_eaf_gives_dependent_annotations_their_parents_times(tmp_path):
    document = Eaf()
    document.add_linguistic_type("symbolic", "Symbolic_Association", timealignable=False)
    document.add_tier("text", "symbolic", parent="default")
    for start_ms, label in [(2000, "on sort"), (0, "il pleut")]:
        document.add_annotation("default", start_ms, start_ms + 1000, "ref")
        document.add_ref_annotation("text", "default", start_ms + 1, label)
    document.to_file(str(tmp_path / "a.eaf"))
    expected = [Segment("il pleut", 0, 1), Segment("on sort", 2, 3)]
    assert read_eaf(tmp_path / "a.eaf").tiers["text"] == expected


@pytest.mark.parametrize(
    "content",
    [
        "default\t\t520\t1500\t980\til fait beau\ndefault\t\t1500\t2400\t900\ton sort\n",
        '"#file:///a.mp4 -- offset: 0"\n\n'
        "A\tMarie\t00:00:01.500\t1.5\t00:00:02.400\t2.4\ton sort\ta.eaf\n"
        "A\tMarie\t00:00:00.520\t0.52\t00:00:01.500\t1.5\til fait beau\ta.eaf\n"
        "notes\t\t00:00:00.520\t0.52\t00:00:01.500\t1.5\tà revoir\ta.eaf\n",
        "Temps de départ - ss.msec\tTemps de fin - ss.msec\tnotes\ttexte\n"
        "0.52\t1.5\tà revoir\til fait beau\n1.5\t2.4\t\ton sort\n",
    ],
)
def test_elan_export_gives_the_annotations_alone(tmp_path, content):
    (tmp_path / "a.txt").write_text(content)
    assert read_plain_text(tmp_path / "a.txt") == ["il fait beau\n", "on sort\n"]


def test_other_text_is_unchanged(tmp_path):
    content = "10, 20, 30, partez\n1\tfra\tIl pleut.\n"
    (tmp_path / "a.txt").write_text(content)
    assert "".join(read_plain_text(tmp_path / "a.txt")) == content
