"""A transcript gives what was cued, or a message that names the cause. It never gives more."""

import io
import random

import openpyxl
import pytest

from lipcue.core.errors import LipcueError
from lipcue.data.ctm import Segment
from lipcue.data.textgrid import write_textgrid

LEXICON = {"lexicon.txt": "le l ə\nchat ʃ a\nété e t e\nun œ̃\ndeux d ø\ntrois t ʁ w a\n10000 d i"}
SAID = {"cuer-s1": "le chat", "cuer-s2": "été"}
NUMBERED = ["1.mp4", "2.mp4", "3.mp4"]
COUNTED = {"cuer-1": "un", "cuer-2": "deux", "cuer-3": "trois"}
TABLE = "file;text\r\ns1;Le chat.\r\ns2;Été\r\n"


def workbook(*sheets):
    book, content = openpyxl.Workbook(), io.BytesIO()
    for rows in sheets:
        sheet = book.create_sheet()
        for row in rows:
            sheet.append(row)
    book.save(content)
    return content.getvalue()


CLEAN = {
    "cp1252": {"a.csv": TABLE.encode("cp1252")},
    "UTF-16": {"a.txt": TABLE.replace(";", "\t").encode("utf-16")},
    "a workbook": {
        "a.xlsx": workbook(
            [["Séance 1"], [], ["N°", "Fichier", "Phrase"], [1, "s1", 'Le "chat"']],
            [["file", "text"], ["s2", "Été"]],
        )
    },
    "remarks in a column": {"a.csv": "remarque;fichier;phrase\nratée;s1;le chat\n;s2;été"},
    "remarks in a table": {"a.csv": TABLE, "b.csv": "fichier;remarque\ns1;un\ns2;deux"},
    "remarks in a note": {"a.csv": TABLE, "notes.txt": "s1 à refaire".encode("cp1252")},
    "a file that is no text": {"a.csv": TABLE, "Thumbs": b"\0\1\x81"},
    "durations": {"a.csv": TABLE, "b.csv": "s1,3.2\ns2,4.1", "utt2dur": "s1 3\ns2 4"},
    "a count of phones": {"a.csv": "file,nb phones,text\ns1,4,le chat\ns2,3,été"},
    "a sentence's comma": {"a.csv": "s1,Le, chat\ns2,été"},
    "one HTK label": {"s1.lab": "0 30000000 le chat", "s2.lab": "2500000 30000000 été -3.5\n"},
    "one Audacity label": {"s1.txt": "0.5\t2.0\tle chat\n\\\t10\t20", "s2.txt": "1,5\t3\tété"},
    "a table for each": {"s1.csv": "start,end,word\n0,1,le\n1,2,chat", "s2.csv": "text\nété"},
    "positions beside": {"a.csv": TABLE, "tips/s1.csv": "frame,x,y\n1,2.5,3\n2,,\n3,4,5"},
    "SPPAS's pauses": {"s1.txt": "# le + chat #", "s2.txt": "sil été"},
}


@pytest.mark.parametrize("form", CLEAN)
def test_it_gives_the_clean_result(read, form):
    assert read(CLEAN[form] | LEXICON)[:2] == (SAID, [])


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"s1.txt": "le chat (rire)"}, "--brackets drop"),
        ({"s1.txt": "le [bruit] chat"}, "--brackets drop"),
        ({"s1.txt": "# prise deux\nle chat"}, "--brackets drop"),
        ({"s1.txt": "1. le chat"}, "times or row numbers"),
        ({"s1.txt": "1 le\n2 chat"}, "times or row numbers"),
        ({"s1.txt": "00:01 le chat"}, "times or row numbers"),
        ({"s1.txt": "Un titre\n0 10000000 chat"}, "times or row numbers"),
        ({"a.csv": "s1,le chat,un"}, "more than 2 cells"),
        ({"a.csv": "file;text\ns1;le\nchat"}, "no recording named 'chat'"),
        ({"a.txt": "file speaker text\ns1 un le chat"}, "no transcript"),
    ],
)
def test_what_may_not_have_been_cued_stops_it(read, files, message):
    [fault] = read(files | {"s2.txt": "le chat été"} | LEXICON)[1]
    assert message in fault


def test_brackets_are_dropped_or_kept_on_request(read):
    files = {"s1.txt": "le (un) chat", "s2.txt": "été <deux>"} | LEXICON
    assert read(files, brackets="drop")[:2] == (SAID, [])
    assert read(files, brackets="keep")[0] == {"cuer-s1": "le un chat", "cuer-s2": "été deux"}


@pytest.mark.parametrize("space", " \u00a0\u202f")
def test_thousands_are_one_number(read, space):
    files = {"s1.txt": f"10{space}000 chat", "s2.txt": "été"}
    assert read(files | LEXICON)[:2] == ({"cuer-s1": "dix mille chat", "cuer-s2": "été"}, [])


@pytest.mark.parametrize("seed", range(12))
def test_the_heading_says_which_column_names_the_files(read, seed):
    chance = random.Random(seed)
    names = chance.sample([1, 2, 3], 3)
    columns = [
        ["ordre", *chance.sample("123", 3)],
        ["Nom du fichier", *(f"{name}{chance.choice(['', '.mp4'])}" for name in names)],
        ["phrase", *(COUNTED[f"cuer-{name}"] for name in names)],
    ]
    chance.shuffle(columns)
    table = "\n".join(map(chance.choice(";,\t").join, zip(*columns, strict=True)))
    assert read({"a.csv": table} | LEXICON, NUMBERED)[:2] == (COUNTED, [])


def test_two_columns_that_could_name_them_need_an_option(read):
    files = {"a.csv": "id;prise;phrase\n1;3;trois\n2;1;un\n3;2;deux"} | LEXICON
    [fault] = read(files, NUMBERED)[1]
    assert "--name-column" in fault
    assert read(files, NUMBERED, name_column="prise")[:2] == (COUNTED, [])


def test_a_cuers_broken_list_does_not_give_way_to_the_shared_one(read):
    files = {"a.csv": "s1;un", "ben/a.csv": "file;text;words\ns1;deux;trois"} | LEXICON
    text, [fault], _ = read(files, ["anna/s1.mp4", "ben/s1.mp4"])
    assert (text, "--column" in fault) == ({"anna-s1": "un"}, True)


def test_an_mlfs_folders_tell_cuers_apart(read):
    mlf = '#!MLF!#\n"*/anna/s1.lab"\na\n.\n"*/ben/s1.lab"\ni\n.\n'
    text = read({"all.mlf": mlf}, ["anna/s1.mp4", "ben/s1.mp4"])[0]
    assert text == {"anna-s1": "a", "ben-s1": "i"}


@pytest.mark.parametrize(
    ("tiers", "message"),
    [(["words", "comments"], "is empty"), (["comments"], "--column"), (["A", "B"], "--column")],
)
def test_no_other_tier_stands_in_for_the_transcript(read, tmp_path, tiers, message):
    labels = {name: [] for name in tiers} | {tiers[-1]: [Segment("le chat", 0, 1)]}
    write_textgrid(tmp_path / "s1.TextGrid", labels, end=1)
    [fault] = read({"s2.txt": "le chat été"} | LEXICON)[1]
    assert message in fault


@pytest.mark.parametrize(
    ("text", "options"),
    [
        ("l a q m i q", {"word_boundary": "q"}),
        ("l a|m i", {"word_boundary": "|"}),
        ("l a (rire) m * i", {"ignore": ("(rire)", "*")}),
    ],
)
def test_marks_can_be_named(read, text, options):
    assert read({"s1.txt": text}, ["s1.mp4"], **options)[:2] == ({"cuer-s1": "l a m i"}, [])


@pytest.mark.parametrize(
    "sentences",
    [
        ("The cat sleeps.", "Good morning"),
        ("猫在睡觉", "早上好"),
        ("El gato duerme", "Buenos días"),
    ],
)
def test_another_language_is_not_read_as_french(read, sentences):
    with pytest.raises(LipcueError, match="--language"):
        read(dict(zip(("s1.txt", "s2.txt"), sentences, strict=True)))


@pytest.mark.requires_program("espeak-ng")
def test_a_named_language_gets_its_own_sounds_and_no_liaisons(read):
    files = {"s1.txt": "Thin cats", "s2.txt": "Cats in"}
    with pytest.raises(LipcueError, match=r"chart\.txt"):
        read(files, language="de")
    chart = "shape 1 θ n k t s\nposition side ɪ æ\nlone-consonant side\nlone-vowel 1"
    _, faults, lexicon = read(files | {"chart.txt": chart}, language="en-us")
    assert (faults, lexicon) == ([], {"thin": {"θ ɪ n"}, "cats": {"k æ t s"}, "in": {"ɪ n"}})
