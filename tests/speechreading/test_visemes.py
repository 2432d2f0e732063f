from dataclasses import replace

import numpy as np
import pytest

from lipcue.core.errors import LipcueError
from lipcue.data.ctm import Segment
from lipcue.data.streams import Features
from lipcue.lang.grammar import with_words_replaced
from lipcue.lang.lang import Lang
from lipcue.lang.lexicon import Lexicon
from lipcue.visemes.maps import cluster, phone_maps, phone_segments
from lipcue.visemes.options import VisemeOptions
from lipcue.visemes.table import read_viseme_table, spellings, viseme_classes

# Height and width. The vowel i looks just like f and v, but must stay apart from them.
SHAPES = {"pbm": (0, 3), "fv": (1, 5), "k": (4, 4), "i": (1, 5), "ou": (3, 0), "a": (8, 4)}
LANG = Lang.of_phones("".join(SHAPES))
TABLE = "p C1\nb C1\nm C1\nf C2\nv C2\nk C3\ni V1\no V2\nu V2\na V3\n"


@pytest.fixture(scope="module")
def maps():
    random = np.random.default_rng(0)
    shape_of = {phone: shape for group, shape in SHAPES.items() for phone in group}
    said = random.choice(list(shape_of), 300).tolist()
    lips = np.repeat([shape_of[phone] for phone in said], 9, axis=0).astype(np.float32)
    features = Features({"lips": lips + random.normal(0, 0.3, lips.shape)}, 0.02, 1.0)
    times = [Segment(phone, 1 + 0.18 * n, 1.16 + 0.18 * n) for n, phone in enumerate(said)]
    return phone_maps([(features, times)], LANG, VisemeOptions(side=5, anchor="middle"))


def test_the_maps_find_the_groups_that_made_the_data(maps):
    found = viseme_classes(cluster(maps, len(SHAPES))).values()
    assert sorted(map(sorted, found)) == sorted(map(sorted, SHAPES))


def test_there_are_as_many_classes_as_asked_for(maps):
    for classes in range(2, 11):
        assert len(set(cluster(maps, classes).values())) == classes
    for classes in (1, 11):
        with pytest.raises(LipcueError, match="--classes 2 to 10"):
            cluster(maps, classes)


def test_a_segment_is_seven_frames_of_nine_features_around_its_anchor():
    ramp = Features({"lips": np.arange(50, dtype=np.float32)[:, None].repeat(3, axis=1)}, 0.02)
    utterances = [(ramp, [Segment("p", 0.3, 0.5), Segment("a", 0.5, 0.6)])]
    plain = phone_segments(utterances, "a", VisemeOptions(anchor="middle", reversals=False))
    assert plain["p"].shape == (1, 7, 3, 3)
    np.testing.assert_allclose(plain["p"][0, :, 0, 0], range(17, 24))
    extreme = phone_segments(utterances, "a", VisemeOptions())
    np.testing.assert_allclose([extreme[phone][0, 3, 0, 0] for phone in "pa"], [15, 30])
    forwards, backwards = extreme["p"][:, :, :2, 0]
    np.testing.assert_allclose(backwards, forwards[::-1] * [1, -1])


@pytest.mark.parametrize(
    "saved",
    [
        "\ufeff# mine\r\n\r\n" + TABLE.replace("\n", " \r\n"),
        TABLE.replace(" ", "\t") + "sil sil # as ever\n",
        TABLE.replace(" ", ",") + ",\n",
        TABLE.replace(" ", ";"),
    ],
)
def test_a_table_reads_alike_however_it_was_saved(tmp_path, saved):
    (tmp_path / "table").write_bytes(saved.encode())
    expected = dict(map(str.split, TABLE.splitlines()))
    assert read_viseme_table(tmp_path / "table", LANG) == {"sil": "sil", **expected}


@pytest.mark.parametrize(
    ("table", "message"),
    [
        (TABLE + "q C1", "table:11: q is not a phone"),
        (TABLE + "p C2", "table:11: p is already in C1"),
        (TABLE + "C9 p b", "table:11: not two columns"),
        (TABLE.replace("k C3\n", ""), "no viseme for k"),
        (TABLE.replace("C3", "sil"), "table:6: sil cannot name"),
        (TABLE.replace("C3", "C|3"), r"table:6: C\|3 cannot name"),
    ],
)
def test_a_faulty_table_is_refused(tmp_path, table, message):
    (tmp_path / "table").write_text(table)
    with pytest.raises(LipcueError, match=message):
        read_viseme_table(tmp_path / "table", LANG)


def test_a_grammar_is_with_words_replaced_with_the_likeliest_pronunciations(tmp_path):
    lexicon = {"a": ((1.0, ("a",)),), "map": ((0.2, ("m", "i")), (0.8, ("m", "a", "p")))}
    spelt = spellings(
        replace(LANG, lexicon=Lexicon.without_liaison(lexicon)),
        dict(map(str.split, TABLE.splitlines())),
    )
    (tmp_path / "grammar").write_text("$map = a|map; /* a map */\n<$map>\n")
    assert list(with_words_replaced(tmp_path / "grammar", spelt)) == [
        "$map = (V3)|(C1 V3 C1);",
        "<$map>",
    ]
