"""English and Mandarin: their charts and words, and the simulator from import to decode."""

import numpy as np
import pytest

import lipcue as api
from lipcue.data.ctm import Segment
from lipcue.data.landmarks import write_landmarks
from lipcue.lang.chart import CHARTS, Cue, CueChart
from lipcue.lang.language import language_named
from lipcue.simulate.cuer import Cuer, as_tracked, perform

ENGLISH, MANDARIN = CueChart.read(CHARTS["english"]), CueChart.read(CHARTS["mandarin"])
WORDS = {
    "english": "my boy saw the big house go home today thank you she made cheese good night",
    "mandarin": "nǐ hǎo wǒmen yào děng duō jiǔ xièxie zhōngguó tiānqì xuéshēng lǜ chá ài qǐng",
}


def said(word, code):
    language = language_named(code)
    [spelling] = language.words_of(word)
    found = language.words([spelling], {}).get(spelling)
    return (
        [" ".join(p) for p in language.chances().entry(spelling, found).variants] if found else []
    )


@pytest.mark.parametrize(
    ("pinyin", "phones"),
    [
        ("miāo", "m y ao"), ("cuo4", "c w o"), ("jin", "j y en"), ("ying", "y eng"), ("yi", "y i"),
        ("wu", "w u"), ("qu", "q ü"), ("yu", "yu ü"), ("xue", "x yu e"), ("yuan", "yu an"),
        ("nv3", "n ü"), ("lüe", "l yu e"), ("gui", "g w ei"), ("liu", "l y ou"), ("er", "er"),
        ("xian", "x y an"), ("Xī'ān", "x i an"), ("xi1an1", "x i an"), ("fangan", "f an g an"),
    ],
)  # fmt: skip
def test_pinyin_is_spelt_as_it_is_cued(pinyin, phones):
    assert said(pinyin, "zh") == [phones]


@pytest.mark.parametrize("word", ["你好", "street", "2027"])
def test_what_is_no_pinyin_is_not_guessed_at(word):
    assert said(word, "zh") == []


def test_english_comes_from_the_dictionary_with_its_variants():
    assert said("Butter", "en") == ["b ʌ t ɝ"]
    assert set(said("the", "en")) == {"ð ə", "ð ʌ", "ð i"}


@pytest.mark.requires_program("espeak-ng")
def test_espeak_gives_english_only_sounds_that_are_cued():
    for word in ("florbittle", "zargoneer", "quoring", "1984", "snattened"):
        [phones] = said(word, "en")
        assert set(phones.split()) <= {*ENGLISH.consonants, *ENGLISH.vowels}


def test_a_diphthong_has_two_cues_and_keeps_them_in_other_symbols(tmp_path):
    chart = ENGLISH.in_symbols({"B": ("b",), "OY": ("ɔɪ",), "OW": ("oʊ",)})
    (tmp_path / "chart.txt").write_text("\n".join(chart.lines()))
    phones = [Segment("B", 0, 1), Segment("OY", 1, 3), Segment("OW", 3, 4)]
    timed = CueChart.read(tmp_path / "chart.txt").timed(phones)
    assert [(part.start, cue) for part, cue in timed] == [
        (0, Cue("4", "chin")), (1, Cue("4", "chin")), (2, Cue("5", "throat")),
        (3, Cue("5", "side:forward")),
    ]  # fmt: skip


def test_a_second_cue_must_be_in_the_chart(tmp_path):
    (tmp_path / "c.txt").write_text(
        CHARTS["english"].read_text().replace("5 throat aɪ", "5 neck aɪ")
    )
    with pytest.raises(api.LipcueError, match=r"c\.txt:16: an unknown shape, position"):
        CueChart.read(tmp_path / "c.txt")


def test_the_simulated_hand_makes_both_cues_and_the_movements():
    def drop(vowel):
        cuer = Cuer(chart="english", jitter=0, position_lead=0, speed=0.4)
        performance = perform(cuer, 0, ["m", vowel])
        found, spoken = performance.landmarks, performance.phones[2]
        heights = found.hand[:, 12, 1] - found.face[:, -1, 1]
        early, late = np.interp([spoken.start, spoken.end - 0.08], found.times, heights)
        return late - early

    assert abs(drop("ɛ")) < 0.02 < min(drop("eɪ"), drop("ʌ")) / 2


@pytest.mark.parametrize("chart", ["english", "mandarin"])
def test_sentences_go_from_import_to_decode(chart, tmp_path):
    cuer, words = Cuer(chart=chart, fps=25), WORDS[chart].split()
    code = {"english": "en", "mandarin": "zh"}[chart]
    for number in range(50):
        sentence = np.random.default_rng(number).choice(words, 5).tolist()
        phones = [phone for word in sentence for phone in said(word, code)[0].split()]
        found = as_tracked(perform(cuer, number, phones), cuer, number)
        write_landmarks(tmp_path / f"{number}.csv", [found])
        (tmp_path / f"{number}.txt").write_text(" ".join(sentence).capitalize() + ".")
    corpus = api.read_corpus(tmp_path, api.CorpusOptions(chart=chart))
    assert (corpus.lang.language, corpus.lang.chart.positions.keys()) == (
        code,
        cuer.code.chart.positions.keys(),
    )
    points = api.extract_features(corpus.train)
    pca = api.fit_pca(points, {"lips": 4, "shape": 6, "position": 4})
    model = api.train_gmm(api.transform(points, pca, api.Resync()), corpus.lang, gaussians=200)
    test = api.extract_features(corpus.test, model.chain)
    assert api.score(test, api.decode(test, model)).total.accuracy > 85


def test_the_simulator_follows_a_chart_of_other_names(lipcue, tmp_path):
    lines = ["shape fist b1 b2", "shape flat c1", "position ear v1 v2", "position chin v3"]
    (tmp_path / "c.txt").write_text("\n".join([*lines, "lone-consonant ear", "lone-vowel flat"]))
    lipcue("simulate-landmarks", "--chart", "c.txt", "--train", 20, "corpus", cwd=tmp_path)
    lang = api.prepare_lang(tmp_path / "corpus/dict")
    assert lang.chart == CueChart.read(tmp_path / "c.txt")
    data = api.transform(api.extract_features(tmp_path / "corpus/train"), api.Resync())
    model = api.train_gmm(api.transform(data, api.fit_pca(data, {"lips": 4, "shape": 4})), lang)
    test = api.extract_features(tmp_path / "corpus/dev", model.chain)
    assert api.score(test, api.decode(test, model)).total.accuracy > 60
