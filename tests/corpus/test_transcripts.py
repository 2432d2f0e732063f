import random

import pytest

from lipcue.core.errors import LipcueError
from lipcue.data.ctm import Segment
from lipcue.data.textgrid import write_textgrid
from lipcue.evaluate.splits import make_sets

SAID = {"cuer-s1": "b ɔ̃ ʒ u ʁ", "cuer-s2": "a m i"}
FORMS = {
    "a file each": {"s1.txt": "b ɔ̃ ʒ u ʁ\n", "labels/S2.TXT": "\ufeffa\r\nm\r\n\r\ni"},
    "HTK labels": {
        "s1.lab": "".join(
            f"{n} {n + 1} {p} -3.5\n" for n, p in enumerate(["sil", "b", "ɔ̃", *"ʒuʁ"])
        ),
        "s2.lab": "0,1\t0,2\ta\n0,2\t0,3\tm\n0,3\t0,4\ti\n",
    },
    "CSF22": {"s1.csv": "<start>\nb\nɔ̃\nʒ\nu\nʁ\n<end>\n", "s2.csv": '"a","m","i"'},
    "Kaldi": {"text": "s1 b ɔ̃ ʒ u ʁ\ns2\ta m i\n", "README.txt": "s1 is the first"},
    "bare CSV": {"list.csv": "s1,b ɔ̃ ʒ u ʁ\ns2,a m i\n"},
    "spreadsheet": {
        "list.csv": "sep=;\nSession 1;;\n;;\nPhonèmes;Durée;Fichier\n"
        '"b ɔ̃ ʒ u ʁ";1,5;C:\\films\\s1.MP4\n;;\na m i;2;s2.mp4\n'
    },
    "TSV": {"list.tsv": 'id\tsentence\tphones\ns1\tBonjour\tb ɔ̃ ʒ u ʁ\ns2\t"Ami\ta m i\n'},
    "MLF": {"all.mlf": '#!MLF!#\n"*/s1.lab"\nsil\nb\nɔ̃\nʒ\nu\nʁ\n.\n"*/s2.lab"\na\nm\ni\n.\n'},
    "unspaced IPA": {"text": "s1 /bɔ̃.ˈʒuːʁ/\ns2 ami\n"},
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_phones(read, form):
    assert read(FORMS[form])[:2] == (SAID, [])


def test_a_textgrid_gives_its_phone_tier_unless_another_is_named(read, tmp_path):
    for name, word in (("s1", "Bonjour"), ("s2", "ami")):
        phones = [Segment(p, n, n + 1) for n, p in enumerate(["_", *SAID[f"cuer-{name}"].split()])]
        tiers = {"Anna - words": [Segment(word, 1, 3)], "Anna - phones": phones}
        write_textgrid(tmp_path / f"{name}.TextGrid", tiers)
    assert read({})[:2] == (SAID, [])
    words = read({"lexicon.txt": "bonjour b ɔ̃ ʒ u ʁ\nami a m i"}, column="Anna - words")
    assert words[:2] == ({"cuer-s1": "bonjour", "cuer-s2": "ami"}, [])


def test_sampa_keeps_its_case_and_its_digits(read):
    text, faults, _ = read({"s1.txt": "d 2 S a", "s2.txt": "2 9 R O~ Z @"})
    assert (text, faults) == ({"cuer-s1": "d 2 S a", "cuer-s2": "2 9 R O~ Z @"}, [])


def test_a_nasal_vowel_is_one_phone_however_it_is_encoded(read):
    text, faults, _ = read({"text": "s1 b a\u0303\ns2 b \u00e3"})
    assert (set(text.values()), faults) == ({"b \u00e3"}, [])


def test_own_symbols_need_their_sounds_or_to_be_accepted(read):
    files = {"text": "s1 a gn o\ns2 l e^ gn"}
    faults = read(files)[1]
    assert [fault.partition(";")[0] for fault in faults] == [
        "text:2: unknown symbol 'e^'",
        "text:1: unknown symbol 'gn' (and in 1 more)",
    ]
    expected = ({"cuer-s1": "a gn o", "cuer-s2": "l e^ gn"}, [])
    assert read(files, spelling="own")[:2] == expected
    assert read(files | {"ipa.txt": "gn ɲ\ne^;ɛ\n"})[:2] == expected


def test_cuers_share_a_list_but_not_their_own_transcripts(read):
    videos = [f"videos/{cuer}/s{n}.mp4" for cuer in ("Anna B", "léa") for n in (1, 2)]
    files = {"text": "s1 a m i", "labels/léa/s1.txt": "m i", "labels/léa/s2.txt": "l a"}
    text, [fault], _ = read(files, videos)
    assert text == {"anna_b-s1": "a m i", "léa-s1": "m i", "léa-s2": "l a"}
    assert fault.startswith("videos/Anna B/s2.mp4: no transcript")


@pytest.mark.parametrize(
    "files",
    [
        {"list.csv": "file,speaker,text\ns1,anna,a\ns2,ben,i"},
        {"text": "s1 a\ns2 i", "utt2spk": "s1 anna\ns2 ben", "spk2utt": "anna s1\nben s2"},
    ],
)
def test_a_table_can_name_the_cuers(read, files):
    assert read(files)[:2] == ({"anna-s1": "a", "ben-s2": "i"}, [])


def test_rival_transcripts_are_a_fault_until_one_is_chosen(read):
    files = {"text": "s1 b ɔ̃ ʒ u ʁ\ns2 a m i", "s1.lab": "m a"}
    assert "s1 has another transcript in s1.lab" in read(files)[1][0]
    assert read(files, transcripts="text")[:2] == (SAID, [])


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({}, "no transcripts"),
        ({"text": b"s1 \x81\x8d\ns2 a"}, "text: not UTF-8"),
        ({"a.csv": "id,text,words\ns1,a,i\ns2,a,i"}, "a.csv: which column"),
        ({"a.csv": "id,text,cuer\ns1,a, i,anna\ns2,a,anna"}, "a.csv:2: more than 3 cells"),
        ({"a.csv": "id,text,set\ns1,a,train\ns2,i,other"}, "a.csv:3: no set is called other"),
        ({"s1.txt": "a", "s2.TextGrid": "nonsense"}, "s2.TextGrid: not a readable"),
    ],
)
def test_an_unreadable_file_gives_one_message(read, files, message):
    [fault] = read(files)[1]
    assert message in fault


@pytest.mark.parametrize("seed", range(20))
def test_sets_keep_what_is_given_and_share_no_sentence_with_train(seed):
    chance = random.Random(seed)
    text = {f"u{n}": [str(chance.randrange(40))] for n in range(80)}
    names = ["train"] * 8 + chance.sample(["dev", "test", ""], chance.randrange(3))
    given = {key: chance.choice(names) for key in text}
    sets = make_sets(text, given, {"dev": 0.1, "test": 0.2}, seed)
    assert all(sets[name] for name in ("train", "dev", "test"))
    assert all(key in sets[name] for key, name in given.items() if name in ("dev", "test"))
    held_out = {text[key][0] for key in sets["dev"] + sets["test"]}
    assert held_out.isdisjoint(text[key][0] for key in sets["train"])
    placed = [key for keys in sets.values() for key in keys]
    assert len(placed) == len(set(placed))
    assert all(text[key][0] in held_out for key in text.keys() - placed)


def test_two_sentences_are_too_few():
    with pytest.raises(LipcueError, match="record more"):
        make_sets({"a": "a", "b": "b"}, {"a": "", "b": ""}, {"dev": 0.1, "test": 0.1}, 0)
