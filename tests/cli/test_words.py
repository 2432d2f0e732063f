"""A model that was trained on phones, given French words."""

import json
import random
import subprocess

import pytest
from toys import CONSONANTS, VOWELS

import lipcue as api
from lipcue.core.files import read_json, write_lines
from lipcue.data.datadir import write_tables
from lipcue.data.landmarks import write_landmarks
from lipcue.data.tables import read_text
from lipcue.evaluate.words import word_figures
from lipcue.simulate.cuer import Cuer, as_tracked, perform

TEXT = """Est-ce que l'ami de Marie dort ? Les amis de Marie partent. Il a 2 chats.
Paul a 2 amis. Est-ce que le chat de Paul dort ? Il voit la mer. Nous aimons la rose de Paul."""
SAID = {
    "question": ("Est-ce que l'ami de Paul dort ?", "ɛ s k ə l a m i d ə p ɔ l d ɔ ʁ"),
    "liaison": ("Il a 2 amis.", "i l a d ø z a m i"),
    "name": ("Il voit Zoubida.", "i l v w a z u b i d a"),
}


def cue(path, phones, number=0):
    write_landmarks(path, [as_tracked(perform(Cuer(), number, phones), Cuer(), number)])


@pytest.fixture(scope="module")
def work(trained, lipcue, tmp_path_factory):
    work = tmp_path_factory.mktemp("words, and more")
    (work / "text.txt").write_text(TEXT)
    for key, (_, phones) in SAID.items():
        cue(work / f"{key}.csv", phones.split())
    tables = {
        "utt2spk": dict.fromkeys(SAID, "cuer"),
        "text": {key: sentence for key, (sentence, _) in SAID.items()},
        "landmarks.scp": {key: work / f"{key}.csv" for key in SAID},
    }
    write_tables(work / "said", tables)
    api.Model.read_without_graph(trained / "exp/tri").write(work / "model")
    for step in (
        ["prepare-text", "text.txt", "text"],
        ["make-lexicon", "--size", "3000", "text", trained / "data/lang", "lang"],
        ["train-lm", "--class-order", "3", "text", "lang", "lm"],
        ["mkgraph", "--lm", "lm", "lang", "model", "model/graph"],
        ["make-feats", "model", "said", "features"],
        ["decode", "model/graph", "features", "model/decode"],
    ):
        lipcue(*step, cwd=work)
    return work


def test_a_decode_scores_ordinary_text_and_counts_unknown_words(work):
    references, heard = (read_text(work / f"model/decode/{name}.txt") for name in ("ref", "hyp"))
    assert references["question"] == heard["question"] == "est ce que l' ami de paul dort".split()  # noqa: SIM905
    assert references["liaison"] == heard["liaison"] == ["il", "a", "deux", "amis"]
    figures = read_json(work / "model/decode/score.json")
    assert figures["oov"] == pytest.approx(100 / 15, abs=0.01)
    assert figures["acc"] < 100 * 14 / 15 + 0.01
    assert (
        "question est-ce que l'ami de Paul dort\n"
        in (work / "model/decode/sentences.txt").read_text()
    )


@pytest.mark.parametrize("format", ["text", "json", "ctm", "srt", "textgrid"])
def test_every_format_has_text_to_read(work, lipcue, format):
    printed = lipcue("transcribe", "--format", format, "model", "question.csv", cwd=work).stdout
    assert all(word in printed for word in ("est-ce", "l'ami", "Paul"))
    if format == "json":
        assert json.loads(printed)["text"] == "est-ce que l'ami de Paul dort"


def test_a_sentence_is_aligned_with_its_liaison(work):
    aligned = api.Recogniser(work / "model").align(work / "liaison.csv", "Il a 2 amis !")
    assert [p.label for p in aligned.phones if p.label != "sil"] == SAID["liaison"][1].split()


def test_a_name_is_added_and_the_rest_stays(work, lipcue, tmp_path):
    write_lines(tmp_path / "names.txt", ["Zoubida"])
    write_lines(tmp_path / "lexicon.txt", ["zoubida z u b i d a"])
    options = ["--lexicon", "lexicon.txt", work / "model", "names.txt", "named"]
    lipcue("add-text", *options, cwd=tmp_path)
    before, after = api.Recogniser(work / "model"), api.Recogniser(tmp_path / "named")
    assert "Zoubida" not in before.symbols(work / "name.csv")
    assert after.symbols(work / "name.csv") == ["il", "voit", "Zoubida"]
    assert after.symbols(work / "question.csv") == before.symbols(work / "question.csv")


def add_lines(work, directory, text=None, lexicon=None):
    """Return the model of `work` with the lines `text` and `lexicon` added."""
    for name, lines in (("text.txt", text), ("lexicon.txt", lexicon)):
        write_lines(directory / name, lines or [])
    texts = [directory / "text.txt"] if text else []
    return api.add_text(work / "model", *texts, lexicon=lexicon and directory / "lexicon.txt")


@pytest.mark.parametrize("name", ["Zou-Bida", "Zou Bida", "Z'Oubida"])
@pytest.mark.parametrize("source", ["text", "lexicon", "both"])
def test_compound_name_is_transcribed_as_typed(work, tmp_path, name, source):
    text = None if source == "lexicon" else [name]
    lexicon = None if source == "text" else [f"{name} z u b i d a"]
    model = add_lines(work, tmp_path, text, lexicon)
    assert " ".join(api.Recogniser(model).symbols(work / "name.csv")) == f"il voit {name}"


def test_add_text_leaves_existing_entries_unchanged(work, tmp_path):
    text = ["L'école ouvre.", "D'autres voient la Mer.", "Rose", "Le Chat", "PAUL DORT", "Maëlys"]
    before = api.Model.read(work / "model").vocabulary.lexicon.entries()
    lang = add_lines(work, tmp_path, text).vocabulary
    after = lang.lexicon.entries()
    assert {word: after[word] for word in before} == before
    assert api.as_written(["le_chat", "voit", "maëlys"], lang) == ["Le", "Chat", "voit", "Maëlys"]


def test_user_lexicon_sets_capitals_unless_it_is_all_upper_case(work, tmp_path):
    for entry, expected in (("Rose ʁ o z", "Rose"), ("ROSE ʁ o z", "rose")):
        lang = add_lines(work, tmp_path, lexicon=[entry]).vocabulary
        assert api.as_written(["rose"], lang) == [expected]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (["Zoubida", "Иван"], "no pronunciation for 1 words, such as иван"),
        (["everyone should bring their own copy of the report"] * 3, "seems to be in en"),
    ],
)
def test_add_text_refuses_text_that_it_cannot_use(work, tmp_path, text, message):
    with pytest.raises(api.LipcueError, match=message):
        add_lines(work, tmp_path, text)


def test_text_cannot_be_added_to_a_model_of_phones(trained):
    with pytest.raises(api.LipcueError, match="no open vocabulary"):
        api.add_text(trained / "exp/tri", {"1": ["bonjour"]})


def test_homophones_are_counted_apart(work):
    scored = api.score({"1": ["la", "mer", "dort", "xyz"]}, {"1": ["la", "mère", "part", "xyz"]})
    figures = word_figures(scored, api.Lang.read(work / "lang"))
    assert (scored.total.accuracy, figures) == (50, {"oov": 25, "acc_with_homophones": 75})


@pytest.mark.slow
def test_a_new_recipe_has_an_open_vocabulary_that_owes_nothing_to_test(lipcue, tmp_path):
    sentences = {
        "dev/d1": "Il trouve que la vie est belle",
        "dev/d2": "Nous partons demain matin",
        "test/t1": "Mon père cherche une voiture rouge",
        "test/t2": "Elle parle de Vercingétorix",
    }
    phones = api.Lang.of_phones([*CONSONANTS, *VOWELS])
    similar_words = ["nature", "aventure", "boîte", "droite"]  # train the triphones of "voiture"
    lines = [*map(str.split, sentences.values()), similar_words]
    text = api.prepare_text({str(index): line for index, line in enumerate(lines)})
    lang = api.make_lexicon(text, phones, size=500)
    held_out_words = ("voiture", "vercingétorix")
    words = [word for word in lang.words if word.isalpha() and word not in held_out_words]
    words += similar_words * 10
    sentences |= {f"train/s{n}": " ".join(random.Random(n).sample(words, 7)) for n in range(100)}
    for number, (name, sentence) in enumerate(sentences.items()):
        (file := tmp_path / "my corpus" / f"{name}.csv").parent.mkdir(parents=True, exist_ok=True)
        cue(file, list(lang.phones_of(sentence.lower().split())), number)
        file.with_suffix(".txt").write_text(sentence)
    (tmp_path / "more.txt").write_text("Elle parle de Vercingétorix !\nMon père dort.")
    lipcue("new", recipe := tmp_path / "my recipe")
    options = ["--corpus", tmp_path / "my corpus", "--text", tmp_path / "more.txt"]
    quickly = ["--network", "false", "--cues", "false", "--shift", "position=140,shape=60"]
    subprocess.run([recipe / "run.sh", *options, *quickly], check=True)

    assert "voiture" not in api.Lang.read(recipe / "data/lang").lexicon
    vocabulary = api.Model.read(recipe / "exp/best").vocabulary.lexicon
    assert "voiture" in vocabulary
    assert "vercingétorix" not in vocabulary
    assert "voiture" in read_text(recipe / "exp/best/decode_test/hyp.txt")["cuer-test-t1"]
    assert "lacks 10.0% of test's words" in (recipe / "RESULTS.md").read_text()
