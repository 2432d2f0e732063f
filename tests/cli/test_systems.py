"""Whole systems on the simulated cuer, through the commands that users type."""

import json
import os
import random
import shutil
from dataclasses import replace
from itertools import product

import kaldiio
import numpy as np
import pytest
from filming import film

from lipcue import Recogniser
from lipcue.core.files import read_json
from lipcue.data.ctm import read_ctm
from lipcue.data.datadir import DataDir, write_tables
from lipcue.data.landmarks import read_landmarks, write_landmarks
from lipcue.data.tables import read_table, read_text, write_text
from lipcue.data.textgrid import read_textgrid
from lipcue.evaluate.scoring import count_errors
from lipcue.simulate.cuer import Cuer


@pytest.fixture
def recordings(trained):
    return list(read_table(trained / "data/test/landmarks.scp").values())


def own_features(source, destination, change):
    """A user's own feature stage: a copy of the directory, with another archive."""
    shutil.copytree(source, destination, ignore=shutil.ignore_patterns(".*"))
    data = DataDir(source)
    matrices = {
        key: change(n, data.features(key).matrix()) for n, key in enumerate(data.utterances)
    }
    kaldiio.save_ark(str(destination / "own.ark"), matrices, scp=str(destination / "feats.scp"))
    return destination


def test_triphones_recognise_the_simulated_cuer(trained):
    assert read_json(trained / "exp/tri/decode_test/score.json")["acc"] > 65


@pytest.mark.slow
def test_models_and_hypotheses_are_the_same_for_any_number_of_jobs(trained, lipcue, root, tmp_path):
    runner = shutil.copy(root / "utils/run_local.sh", tmp_path / "queue.sh")
    runner.write_text(f'#!/bin/bash\nexec "{root}/utils/run_local.sh" "$@"\n')
    spread = ("--nj", 3, "--cmd", runner, "--utterances-per-job", 10)
    for name, options in (("one", ("--nj", 1)), ("spread", spread)):
        inputs = ("data/train_resync", "data/lang", "exp/mono_ali")
        lipcue(
            "train-tri", "--passes", 2, *options, 200, 300, *inputs, tmp_path / name, cwd=trained
        )
    assert (tmp_path / "spread/log/acc.2.3.log").exists()
    assert (
        len({(tmp_path / name / "final.safetensors").read_bytes() for name in ("one", "spread")})
        == 1
    )

    arguments = ("--model", "exp/tri", "exp/tri/graph", "data/test_resync", tmp_path / "decode")
    assert "using 8 jobs, not 99" in lipcue("decode", "--nj", 99, *arguments, cwd=trained).stderr
    assert read_text(tmp_path / "decode/hyp.txt") == read_text(
        trained / "exp/tri/decode_test/hyp.txt"
    )


def test_a_moved_model_transcribes_as_the_recipe_decoded(trained, lipcue, recordings, tmp_path):
    model = shutil.copytree(trained / "exp/tri", tmp_path / "modèle (1)")
    lipcue("tune", model, model / "graph", trained / "data/dev_resync", model / "graph/tuning")
    lipcue("decode", model / "graph", trained / "data/test_resync", model / "decode_tuned")
    (tmp_path / "bad.csv").write_text("not landmarks")
    done = lipcue(
        "transcribe", model, tmp_path / "bad.csv", *recordings, tmp_path / "gone.csv", fails=True
    )
    assert done.stdout == (model / "decode_tuned/hyp.txt").read_text()
    assert "bad.csv:1: no header" in done.stderr
    assert "2 of 10 files" in done.stderr


def test_every_format_carries_the_same_timed_symbols(trained, lipcue, recordings, tmp_path):
    model, recording = trained / "exp/tri", shutil.copy(recordings[0], tmp_path / "a clip.csv")
    words = Recogniser(model).transcribe(recording)
    for name in ("json", "ctm", "textgrid", "srt"):
        lipcue("transcribe", "--format", name, "--output-dir", tmp_path, model, recording)
    assert json.loads((tmp_path / "a clip.json").read_text())["segments"] == list(map(vars, words))
    untold = [replace(word, confidence=None) for word in words]
    assert read_ctm(tmp_path / "a clip.ctm")["a_clip"] == untold
    assert read_textgrid(tmp_path / "a clip.TextGrid")["transcript"] == untold
    cues = [cue.splitlines() for cue in (tmp_path / "a clip.srt").read_text().strip().split("\n\n")]
    assert " ".join(line for cue in cues for line in cue[2:]).split() == [
        word.label for word in words
    ]
    assert cues[0][1].startswith(f"00:00:{words[0].start:06.3f} --> ".replace(".", ","))
    again = lipcue(
        "transcribe", "--format", "srt", "--output-dir", tmp_path, model, recording, fails=True
    )
    assert "exists" in again.stderr


def test_times_follow_the_truth_and_errors_get_less_confidence(trained, recordings):
    recogniser, truth = Recogniser(trained / "exp/tri"), read_ctm(trained / "corpus/phones.ctm")
    right, wrong = [], []
    for key, recording in zip(read_text(trained / "data/test/text"), recordings, strict=True):
        for word in recogniser.transcribe(recording):
            overlapping = [p.label for p in truth[key] if p.start < word.end and word.start < p.end]
            (right if word.label in overlapping else wrong).append(word.confidence)
    assert len(right) > 2 * len(wrong)
    assert np.mean(right) > np.mean(wrong) + 0.05


def test_a_long_recording_is_transcribed_like_its_sentences(trained, recordings, tmp_path):
    recogniser, blocks, clock = Recogniser(trained / "exp/tri"), [], 0
    for block in map(read_landmarks, [trained / path for path in recordings * 3]):
        blocks.append(replace(block, times=block.times + clock))
        clock += len(block) / 50 + 0.5
    write_landmarks(tmp_path / "long.csv", blocks)
    words = recogniser.transcribe(tmp_path / "long.csv")
    apart = [symbol for path in recordings for symbol in recogniser.symbols(path)] * 3
    assert count_errors(apart, [word.label for word in words]) < len(apart) / 20
    assert words[-1].end > clock - 3 > 60


def test_a_failed_test_utterance_counts_as_deletions(trained, lipcue, tmp_path):
    tables = DataDir(trained / "corpus/test").tables()
    key = min(tables["text"])
    tables["landmarks.scp"][key] = tmp_path / "lost.csv"
    write_tables(tmp_path / "raw", tables)
    assert (
        f"skipped {key}"
        in lipcue("make-feats", trained / "exp/tri", tmp_path / "raw", tmp_path / "data").stderr
    )
    lipcue(
        "decode",
        "--model",
        "exp/tri",
        "exp/tri/graph",
        tmp_path / "data",
        tmp_path / "out",
        cwd=trained,
    )
    score = read_json(tmp_path / "out/score.json")
    assert score["N"] == read_json(trained / "exp/tri/decode_test/score.json")["N"]
    assert score["D"] >= len(tables["text"][key].split())


def test_a_model_refuses_other_features_and_other_phones(trained, lipcue, tmp_path):
    unshifted = ("--model", "exp/tri", "exp/tri/graph", "data/test", tmp_path / "out")
    assert "projection > resync" in lipcue("decode", *unshifted, cwd=trained, fails=True).stderr
    (tmp_path / "lexicon.txt").write_text("word a θ\n")
    lipcue("prepare-lang", tmp_path, tmp_path / "lang")
    done = lipcue("mkgraph", tmp_path / "lang", trained / "exp/tri", tmp_path / "graph", fails=True)
    assert "the model has no phone for θ" in done.stderr


@pytest.mark.parametrize(
    "file", ["final.safetensors", "chain.1.safetensors", "graph/graph.safetensors", "model.json"]
)
def test_a_truncated_model_is_a_clear_error(trained, lipcue, recordings, tmp_path, file):
    model = shutil.copytree(trained / "exp/tri", tmp_path / "model")
    os.truncate(model / file, (model / file).stat().st_size // 2)
    assert (
        "again" in (said := lipcue("transcribe", model, recordings[0], fails=True).stderr)
        or "rerun" in said
    )


@pytest.mark.slow
def test_training_survives_bad_features_and_an_unseen_phone(trained, lipcue, recordings, tmp_path):
    def spoil(number, matrix):
        matrix[:, 3] = 7.0
        return matrix * np.nan if number == 0 else matrix[:9] if number == 1 else matrix

    data = own_features(trained / "data/train_resync", tmp_path / "data", spoil)
    (tmp_path / "nonsilence_phones.txt").write_text(
        (trained / "data/lang/nonsilence_phones.txt").read_text() + "θ\n"
    )
    lipcue("prepare-lang", ".", "lang", cwd=tmp_path)
    assert (
        "no training data for θ"
        in lipcue("train-mono", "--passes", 8, data, "lang", "mono", cwd=tmp_path).stderr
    )
    lipcue("align", data, "lang", "mono", "ali", cwd=tmp_path)
    lipcue("train-tri", "--passes", 4, 300, 600, data, "lang", "ali", "tri", cwd=tmp_path)
    lipcue("mkgraph", "lang", "tri", "tri/graph", cwd=tmp_path)
    test = own_features(trained / "data/test_resync", tmp_path / "test", lambda _, m: spoil(2, m))
    lipcue("decode", "tri/graph", test, "tri/decode", cwd=tmp_path)
    for stage in ("mono", "ali", "tri"):
        first, second = read_table(tmp_path / stage / "skipped").values()
        assert "NaN" in first
        assert "frames but it has 9" in second
    assert read_json(tmp_path / "tri/decode/score.json")["acc"] > 60
    done = lipcue("transcribe", tmp_path / "tri", recordings[0], fails=True)
    assert "features from outside lipcue" in done.stderr


def test_nothing_aligned_is_a_failure(trained, lipcue, tmp_path):
    data = own_features(
        trained / "data/dev_resync", tmp_path / "data", lambda _, matrix: matrix[:5]
    )
    done = lipcue("align", data, "data/lang", "exp/tri", tmp_path / "ali", cwd=trained, fails=True)
    assert "none of the 5 utterances" in done.stderr


@pytest.mark.slow
def test_new_sentences_are_decoded_in_words_with_an_n_gram(trained, lipcue, tmp_path):
    """The lexicon and the language model are made first, and know nothing of the test sentences."""
    chance = random.Random(0)
    syllables = [[c, v] for c in "ptkbmnlsfv" for v in "aiuoe"]
    lexicon = {"".join(p): p for p in (a + b for a, b in product(syllables, repeat=2))}
    words = chance.sample(sorted(lexicon), 100)
    lexicon |= {f"{word}t": lexicon[word] for word in words}  # homophones, for context to settle
    words += [f"{word}t" for word in words]
    followers = {word: chance.sample(words, 4) for word in words}

    def sentences(count, prefix):
        text = {f"{prefix}{n}": [chance.choice(words)] for n in range(count)}
        for sentence, _ in product(text.values(), range(3)):
            sentence.append(chance.choice(followers[sentence[-1]]))
        return text

    write_text(tmp_path / "lexicon.txt", {word: lexicon[word] for word in words})
    shutil.copy(trained / "data/lang/nonsilence_phones.txt", tmp_path)
    write_text(tmp_path / "lm_text", sentences(1500, "lm"))
    text = sentences(15, "u")
    files = {key: tmp_path / f"clips/{key}.csv" for key in text}
    for number, (key, said) in enumerate(text.items(), 1000):
        film(files[key], number, Cuer(), [phone for word in said for phone in lexicon[word]])
    tables = {"utt2spk": dict.fromkeys(text, "s"), "landmarks.scp": files}
    write_tables(tmp_path / "raw", tables | {"text": {k: " ".join(v) for k, v in text.items()}})
    model = trained / "exp/tri"
    lipcue("prepare-lang", ".", "lang", cwd=tmp_path)
    lipcue("make-feats", model, "raw", "data", cwd=tmp_path)
    lipcue("train-lm", "--order", 2, "--held-out", "data", "lm_text", "lang", "lm", cwd=tmp_path)
    errors = {}
    for name, options in (("loop", ()), ("bigram", ("--lm", "lm/lm.arpa"))):
        lipcue("mkgraph", *options, "lang", model, name, cwd=tmp_path)
        lipcue("decode", "--model", model, name, "data", f"{name}/decode", cwd=tmp_path)
        errors[name] = 100 - read_json(tmp_path / name / "decode/score.json")["acc"]
    assert errors["bigram"] < 10 < 30 < errors["loop"]
    command = ("train-lm", "--held-out", "data", "data/text", "lang", "lm")
    assert "no sentence" in lipcue(*command, cwd=tmp_path, fails=True).stderr


def test_a_transcript_far_too_short_for_its_recording_is_not_aligned(trained, lipcue, tmp_path):
    def prolong(number, matrix):
        return np.tile(matrix, (40, 1)) if number == 0 else matrix

    data = own_features(trained / "data/dev_resync", tmp_path / "data", prolong)
    lipcue("align", data, "data/lang", "exp/tri", tmp_path / "ali", cwd=trained)
    [reason] = read_table(tmp_path / "ali/skipped").values()
    assert "too long for" in reason
