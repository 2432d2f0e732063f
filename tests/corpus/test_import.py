import os
import random
import shutil
import subprocess
from dataclasses import replace
from itertools import product

import pytest
from filming import film, hide

from lipcue.core.files import read_json
from lipcue.data.ctm import read_ctm
from lipcue.data.datadir import DataDir
from lipcue.data.tables import read_table, read_text
from lipcue.data.validate import find_faults
from lipcue.simulate.cuer import Cuer

WORDS = {
    "les": "l e", "des": "d e", "mes": "m e", "aux": "o", "deux": "d ø", "vos": "v o",
    "amis": "a m i", "ours": "u ʁ s", "élèves": "e l ɛ v", "usines": "y z i n", "oncles": "ɔ̃ k l",
    "chats": "ʃ a", "rois": "ʁ w a", "zèbres": "z ɛ b ʁ", "poules": "p u l", "gazons": "g a z ɔ̃",
    "danse": "d ɑ̃ s", "vise": "v i z", "ruse": "ʁ y z", "mange": "m ɑ̃ ʒ", "boit": "b w a",
    "vite": "v i t", "zéro": "z e ʁ o", "peu": "p ø", "fort": "f ɔ ʁ", "lundi": "l œ̃ d i",
    "demain": "d ə m ɛ̃", "seul": "s œ l", "bien": "b j ɛ̃", "jaune": "ʒ o n", "tout": "t u",
}  # fmt: skip
LINKING, NOUNS, OTHERS = list(WORDS)[:6], list(WORDS)[6:16], list(WORDS)[16:]
VOWEL_FIRST = NOUNS[:5]


@pytest.fixture
def corpus(tmp_path):
    folder = tmp_path / "mes vidéos $(x)"
    for number in range(4):
        film(folder / f"phrase n°{number}.csv", number)
    return folder


def test_all_faults_come_at_once_and_can_be_left_out(lipcue, corpus, tmp_path):
    film(corpus / "handless.csv", 4, change=hide("hand", slice(None)))
    film(corpus / "faceless.csv", 4, change=hide("face", slice(None)))
    film(corpus / "flicker.csv", 5, change=hide("hand", slice(None, None, 2)))
    for name in ("cut", "typo", "unlabelled", "lost", "brief"):
        film(corpus / f"{name}.csv", 6)
    (corpus / "cut.csv").write_bytes((corpus / "cut.csv").read_bytes()[:-300])
    (corpus / "typo.txt").write_text("a m ii")
    (corpus / "brief.txt").write_text("a m i " * 40)
    (corpus / "unlabelled.txt").unlink()
    (corpus / "lost.csv").unlink()
    messages = [
        "handless.csv: no hand",
        "faceless.csv: no face",
        "flicker.csv: poor detection: the hand",
        "cells where the header has",
        "typo.txt: unknown symbol 'ii'",
        "is too short for 120 phones",
        "unlabelled.csv: no transcript",
        "no recording named 'lost.txt'",
    ]
    out = tmp_path / "local"
    told = lipcue("import-corpus", corpus, out, fails=True).stderr
    assert [message for message in messages if message not in told] == [messages[2]]
    assert not (out / "train").exists()

    lipcue("import-corpus", "--skip-bad", "true", corpus, out)
    kept = "".join((out / name).read_text("utf-8") for name in ("warnings.txt", "unused.txt"))
    assert [message for message in messages if message not in kept] == []
    kept = [key for name in ("train", "dev", "test") for key in DataDir(out / name).utterances]
    assert sorted(kept) == ["cuer-flicker", *(f"cuer-phrase_n°{n}" for n in range(4))]
    assert find_faults(out / "train") == []


def test_a_mended_transcript_leaves_the_other_sets_current(lipcue, tmp_path):
    for number, name in enumerate(["train", "train", "val", "test"]):
        film(tmp_path / f"corpus/{name}/s{number}.csv", number)
    out = tmp_path / "corpus/work/local"
    lipcue("import-corpus", tmp_path / "corpus", out)
    assert DataDir(out / "dev").utterances == ["cuer-dev-s2"]
    steps = {name: ("make-cue-feats", out / name, out.parent / name) for name in ("train", "dev")}
    for step in steps.values():
        lipcue(*step)
    (tmp_path / "corpus/val/s2.txt").write_text("a m i")
    lipcue("import-corpus", tmp_path / "corpus", out)
    assert "up to date" in lipcue(*steps["train"]).stderr
    assert "up to date" not in lipcue(*steps["dev"]).stderr


def test_videos_are_checked_and_then_tracked_where_the_sets_expect(lipcue, corpus, corpora, root):
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(root / "benchmarks")
        from landmarks_clips import build_clip
    face, hands = corpora / "grid/s1/bbbf8p.mp4", sorted(corpora.glob("hands/hand3_*.png"))
    build_clip(corpus / "cueing.mp4", face, hands, fps=10, seed=0)
    shutil.copyfile(face, corpus / "talking.mp4")
    (corpus / "broken.MOV").write_bytes(b"no video")
    (corpus / "text").write_text("cueing m a\ntalking m i\nbroken m u")
    out = corpus.parent / "local"
    told = lipcue("import-corpus", "--skip-bad", "true", corpus, out).stderr
    assert "talking.mp4: no hand" in told
    assert "broken.MOV: cannot be opened" in told
    assert DataDir(out / "videos").utterances == ["cuer-cueing"]
    lipcue("make-landmarks", out / "videos", out / "tracked")
    assert [f for name in ("train", "dev", "test") for f in find_faults(out / name)] == []


@pytest.mark.slow
def test_french_sentences_of_mixed_cuers_become_a_model_that_transcribes(lipcue, tmp_path):
    corpus, recipe, rows = tmp_path / "corpus d'été", tmp_path / "ma recette", ["file;text"]
    cuers = {"anna": Cuer(fps=30), "léa": Cuer(2, fps=50, left_handed=True, individuality=0.3)}
    chance, truly_linked = random.Random(0), set()
    for number in range(50):
        name, pair = list(cuers)[number % 2], [chance.choice(LINKING), chance.choice(NOUNS)]
        said = chance.sample(OTHERS, 4)
        said[(place := chance.randrange(5)) : place] = pair
        spelt = [WORDS[word] for word in said]
        if pair[1] in VOWEL_FIRST and chance.random() < 0.7:
            spelt[place] += " z"
            truly_linked.add(f"{name}-{number}")
        phones = " ".join(spelt)
        file = corpus / name / f"{number}.csv"
        size = (1440, 1152) if number % 2 else (720, 576)
        film(file, number, cuers[name], phones.split(), lambda seen, s=size: replace(seen, size=s))
        file.with_suffix(".txt").unlink()
        rows.append(f"{name}/{file.name};{' '.join(said).capitalize()} !")
    (corpus / "phrases.csv").write_text("\n".join(rows), "utf-8")
    (corpus / "lexicon.txt").write_text("".join(f"{w} {p}\n" for w, p in WORDS.items()), "utf-8")

    lipcue("new", recipe)
    environment = {name: value for name, value in os.environ.items() if name != "LIPCUE_ENV"}
    command = [recipe / "run.sh", "--corpus", corpus, "--network", "false", "--cues", "false"]
    subprocess.run(command, check=True, env=environment)
    assert read_json(recipe / "exp/best/decode_test/score.json")["acc"] > 85
    assert "Simulated" not in (recipe / "report.html").read_text("utf-8")

    files = read_table(recipe / "data/test/landmarks.scp")
    own = [key for key in files if key.startswith("léa-")]
    command = ["transcribe", "--speaker", "léa", recipe / "exp/best", *map(files.get, own)]
    decoded = read_text(recipe / "exp/best/decode_test/hyp.txt")
    printed = [line.split()[1:] for line in lipcue(*command).stdout.splitlines()]
    assert printed == [decoded[key] for key in own]

    # Training found the liaisons that were made, and no others.
    words, phones = (read_ctm(recipe / f"exp/mono_resync_ali/{n}.ctm") for n in ("words", "phones"))
    linked = {
        key
        for key in words
        for word, phone in product(words[key], phones[key])
        if word.label in LINKING and phone.label == "z" and abs(phone.end - word.end) < 0.005
    }
    assert len(linked ^ (truly_linked & words.keys())) <= len(words) // 8
