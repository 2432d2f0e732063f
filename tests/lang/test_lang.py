import pytest

from lipcue.core.errors import LipcueError
from lipcue.lang.chart import CueChart
from lipcue.lang.grammar import read_grammar
from lipcue.lang.lang import Lang, LangOptions


def test_a_consonant_shares_its_cue_with_the_next_vowel():
    cues = CueChart.read().cues(["sil", "a", "p", "l", "i", "e", "s"])
    shapes, positions = zip(*cues[1:], strict=True)
    assert cues[0] is None
    assert shapes == ("5", "1", "6", "6", "5", "3")
    assert positions == ("side", "side", "mouth", "mouth", "throat", "side")


def test_a_corpus_symbols_get_the_classes_and_cues_of_their_sounds(tmp_path, lipcue):
    (tmp_path / "lexicon.txt").write_text("\ufeffpont p o~\r\n\r\nbon\tb o~\r\nbon b o~ n\r\n")
    (tmp_path / "ipa.txt").write_text("o~ ɔ̃\n")
    lipcue("prepare-lang", tmp_path, tmp_path / "lang")
    lang = Lang.read(tmp_path / "lang")
    assert lang.phones == ("sil", "b", "n", "o~", "p")
    assert len(lang.lexicon["bon"]) == 2
    assert lang.chart.positions["mouth"] == ("o~",)
    assert {("b", "p"), ("b", "n")} <= set(lang.questions())


def test_every_fault_in_a_lexicon_is_listed(tmp_path):
    (tmp_path / "nonsilence_phones.txt").write_text("a\n")
    (tmp_path / "lexicon.txt").write_text("one a\ntwo\nthree a q\n")
    with pytest.raises(LipcueError, match=r"(?s)lexicon.txt:2: .*lexicon.txt:3: .*phone q"):
        Lang.read_dict(tmp_path, LangOptions())


@pytest.mark.parametrize(
    ("grammar", "message"),
    [
        ("( a\n c )", ":2: c is not in the lexicon"),
        ("( a [ b )", "expected ]"),
        ("( $x )", "unexpected \\$x"),
        ("$x = a $x; ( $x )", "uses itself"),
        ("", "unexpected end"),
    ],
)
def test_a_bad_grammar_is_explained(grammar, message, tmp_path):
    (tmp_path / "grammar").write_text(grammar)
    with pytest.raises(LipcueError, match=message):
        read_grammar(tmp_path / "grammar", {"a", "b"})
