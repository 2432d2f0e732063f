"""Other people, simulated: refusals, honest confidences, enrolment and cross-validation."""

import re
import shutil
from contextlib import nullcontext
from dataclasses import replace

import numpy as np
import pytest
from toys import PHONES

import lipcue as api
from lipcue.core.errors import MisfitError, UtteranceError
from lipcue.core.files import read_json, write_lines
from lipcue.data.ctm import read_ctm
from lipcue.data.landmarks import write_landmarks
from lipcue.features.people import People
from lipcue.features.selection import Selection
from lipcue.lang.chart import CueChart
from lipcue.lang.french import enrolment_sentences
from lipcue.lang.language import language_named
from lipcue.simulate.cuer import Cuer, as_tracked, perform
from lipcue.system import cross_validation
from lipcue.system.adaptation import Adapting
from lipcue.system.reading import read

OTHER = Cuer(seed=5, individuality=2, position_lead=300, speed=1.1)


def record(path, cuer, number):
    performance = perform(cuer, number)
    write_landmarks(path, [as_tracked(performance, cuer, number)])
    return performance.text


@pytest.fixture(scope="module")
def work(trained, lipcue, tmp_path_factory):
    """`model` is tuned, `folder` has 12 sentences of another cuer, and `new` has 6 more."""
    work = tmp_path_factory.mktemp("someone else")
    lipcue("simulate-landmarks", "--train", 80, "--dev", 20, "--test", 20, "known", cwd=work)
    api.Model.read(trained / "exp/tri").write(work / "model")
    shutil.rmtree(work / "model/graph/tuning", ignore_errors=True)
    for name in ("dev", "test"):
        lipcue("make-feats", "model", f"known/{name}", name, cwd=work)
    fixed = ("--tune-weights", "false", "--insertion-penalty", 0)
    lipcue("tune", *fixed, "model", "model/graph", "dev", "model/graph/tuning", cwd=work)
    for folder, numbers in (("folder", range(12)), ("new", range(20, 26))):
        (work / folder).mkdir()
        said = {
            number: record(work / folder / f"{number}.csv", OTHER, number) for number in numbers
        }
        write_lines(work / folder / "text", (f"{n} {' '.join(text)}" for n, text in said.items()))
    return work


def compute_accuracy(model, directory):
    recogniser = api.Recogniser(model, misfit="keep")
    hypotheses = {file.stem: recogniser.symbols(file) for file in directory.glob("*.csv")}
    return api.score(directory / "text", hypotheses).total.accuracy


def test_confidences_match_what_is_right_and_nothing_known_is_refused(work, lipcue):
    lipcue("decode", "--confidences", "true", "model/graph", "test", "model/full", cwd=work)
    lipcue("decode", "model/graph", "test", "model/plain", cwd=work)
    figures = read_json(work / "model/full/score.json")
    assert figures["confidence"] == pytest.approx(figures["right"], abs=5)
    assert figures["misfits"] == 0
    (_, low, _), *_, (_, high, _) = [
        point for point in figures["confidence_curve"] if point[2] > 15
    ]
    assert low < high - 10
    plain, full = ((work / "model" / name / "hyp.txt").read_text() for name in ("plain", "full"))
    assert plain == full
    assert len(read_ctm(work / "model/full/hyp.ctm")) == 20


@pytest.mark.parametrize("are_centred", [False, True])
def test_without_the_means_anyone_may_be_a_stranger(work, are_centred):
    model = api.Model.read(work / "model")
    only_known = api.SearchOptions(calibration=replace(model.calibration, least=(0, 1)))
    model = replace(model, people=replace(model.people, are_centred=are_centred))
    recogniser = api.Recogniser(model, options=only_known)
    with pytest.raises(MisfitError) if are_centred else nullcontext():
        assert recogniser.transcribe(work / "known/landmarks/cuer1-00110.csv")


def test_a_chain_that_takes_away_the_means_asks_the_same_of_everyone(work):
    model = api.Model.read(work / "model")
    known, stranger = model.calibration.least
    selected = api.transform(work / "test", Selection(subtract_mean=True))
    centred = replace(model, people=People.of(selected))
    assert known < stranger
    assert centred.calibration.least == (stranger, stranger)


def test_a_misfit_is_refused_with_its_remedy_and_the_others_are_printed(work, lipcue):
    known = "known/landmarks/cuer1-00110.csv"
    record(work / "20.csv", Cuer(seed=6, individuality=4, shape_lead=-200, speed=1.6), 0)
    done = lipcue("transcribe", "model", "20.csv", known, cwd=work, fails=True)
    assert re.search(r"20\.csv: the model does not fit.*lipcue enrol.*--misfit keep", done.stderr)
    assert done.stdout == lipcue("transcribe", "model", known, cwd=work).stdout
    kept = lipcue("transcribe", "--misfit", "keep", "model", known, "20.csv", cwd=work).stdout
    alone = api.Recogniser(work / "model", misfit="keep").symbols(work / "20.csv")
    assert kept.splitlines()[1].split() == ["20", *alone]


def test_a_stranger_whose_movement_goes_unread_is_refused_however_sure_the_words(work):
    model = api.Model.read(work / "model")
    features = api.Recogniser(model).features(work / "known/landmarks/cuer1-00110.csv")
    reading = read(model, api.Recogniser(model).decoder, features)
    calibration = replace(model.calibration, least=(0, 0))
    halved = replace(reading, phones=reading.phones[::2])
    assert halved.fits(calibration)
    assert replace(reading, strangeness=1).fits(calibration)
    assert not replace(halved, strangeness=1).fits(calibration)


def test_two_sentences_do_not_pass_for_the_one_that_a_grammar_allows(work, trained, lipcue):
    first, second = (perform(Cuer(), number).text for number in (0, 1))
    (work / "one.gram").write_text(f"( {' '.join(first)} )")
    lipcue("mkgraph", "--grammar", "one.gram", trained / "data/lang", "model", "one", cwd=work)
    recogniser = api.Recogniser(work / "model", work / "one")
    calibration = replace(api.Model.read(work / "model").calibration, least=(0, 0))

    def fits(phones, speed=1):
        cuer = Cuer(speed=speed)
        features = recogniser.features(as_tracked(perform(cuer, 0, phones), cuer, 0))
        return read(recogniser.model, recogniser.decoder, features).fits(calibration)

    assert fits(first)
    assert fits(first, speed=0.5)
    assert not fits(first + second)


def test_a_face_that_is_lost_for_long_is_refused(work):
    found = api.read_landmarks(work / "known/landmarks/cuer1-00110.csv")
    found.face[len(found) // 4 : 3 * len(found) // 4] = np.nan
    with pytest.raises(api.MisfitError, match=r"the face is lost for \d\d% of the time"):
        api.Recogniser(work / "model").transcribe(found)
    assert api.Recogniser(work / "model", misfit="keep").transcribe(found)


def test_a_still_hand_gives_no_words_even_while_the_lips_move(work, lipcue, tmp_path):
    found = api.read_landmarks(work / "known/landmarks/cuer1-00110.csv")
    sway = found.face[:, -1:] - found.face[80, -1]
    write_landmarks(tmp_path / "still.csv", [replace(found, hand=found.hand[80] + sway)])
    assert lipcue("transcribe", work / "model", tmp_path / "still.csv").stdout == "still\n"


def test_units_are_ipa_phones_and_words_are_not_made_up(work):
    model = api.Model.read(work / "model")
    lang = replace(model.vocabulary, ipa={phone: (f"{phone}ʰ",) for phone in model.lang.ipa})
    model = model.with_search(replace(model.graph, lang=lang), model.tuned)
    file = work / "known/landmarks/cuer1-00110.csv"
    own = api.Recogniser(model).symbols(file)
    assert api.Recogniser(model, units="phones").symbols(file) == [f"{phone}ʰ" for phone in own]
    with pytest.raises(api.LipcueError, match="has no words"):
        api.Recogniser(model, units="words")


def test_enrolment_helps_and_its_estimate_is_near_the_truth(work, lipcue):
    printed = lipcue("enrol", "model", "folder", "mine", cwd=work).stdout
    [estimate] = re.findall(r"on 12 sentences, each held out in turn: (\d+)% of phones", printed)
    before, after = (compute_accuracy(work / name, work / "new") for name in ("model", "mine"))
    assert after > before + 15
    assert int(estimate) == pytest.approx(after, abs=10)
    [baseline] = re.findall(r"Before enrolment, on the same sentences: (-?\d+)% of phones", printed)
    expected_baseline = compute_accuracy(work / "model", work / "folder")
    assert int(baseline) == pytest.approx(expected_baseline, abs=3)
    assert "Left out" not in printed
    parent, enrolled = (api.Model.read(work / name).calibration for name in ("model", "mine"))
    assert enrolled.least[0] <= enrolled.least[1] == parent.least[1]
    assert enrolled.least_rate <= parent.least_rate
    assert lipcue("transcribe", "mine", *work.glob("new/*.csv"), cwd=work).stdout.count("\n") == 6
    vocabularies = (api.Model.read(work / name).vocabulary.words for name in ("model", "mine"))
    assert next(vocabularies) == next(vocabularies)


def copy_recordings(work, directory, source_by_name):
    """Write an enrolment directory in which transcript `name` is paired with recording `source`."""
    directory.mkdir()
    shutil.copy(work / "folder/text", directory)
    for name, source in source_by_name.items():
        shutil.copy(work / f"folder/{source}.csv", directory / f"{name}.csv")
    return directory


def assert_is_parent(model, work):
    parent = api.Model.read(work / "model")
    assert model.stored == parent.stored
    assert model.calibration == parent.calibration


def test_enrol_without_transcripts_returns_parent_and_no_figure(work, tmp_path):
    directory = shutil.copytree(work / "folder", tmp_path / "bare", ignore=lambda *_: ["text"])
    enrolment = api.enrol(work / "model", directory)
    assert_is_parent(enrolment.model, work)
    assert not enrolment.held_out
    assert re.fullmatch(
        r"Not enrolled: the recordings have no transcripts[^%]*", enrolment.summary()
    )


@pytest.mark.parametrize("count", [1, 3])
def test_enrol_on_few_sentences_writes_parent_and_no_figure(work, tmp_path, count):
    directory = copy_recordings(work, tmp_path / "few", {n: n for n in range(count)})
    enrolment = api.enrol(work / "model", directory)
    enrolment.model.write(tmp_path / "out")
    assert_is_parent(api.Model.read(tmp_path / "out"), work)
    assert not enrolment.held_out
    assert re.fullmatch(rf"Not enrolled: [^%]* have {count}\.[^%]*", enrolment.summary())


def test_adapt_on_few_sentences_returns_parent(work, caplog):
    model = api.Model.read(work / "model")
    data = api.extract_features(work / "known/dev", model.chain)
    assert_is_parent(api.adapt(data.subset(data.utterances[:2]), model.lang, model), work)
    assert "the model is unchanged" in caplog.text


def test_enrol_without_held_out_gain_returns_parent_and_its_score(work, monkeypatch):
    def fail_to_adapt(self, name, subsets, workers):
        scorer = self.model.scorer.with_weights({"lips": 1, "shape": 0, "position": 0})
        return [replace(self.model, scorer=scorer)] * len(subsets)

    monkeypatch.setattr(Adapting, "models", fail_to_adapt)
    enrolment = api.enrol(work / "model", work / "folder")
    assert_is_parent(enrolment.model, work)
    assert enrolment.summary().startswith("Not enrolled: adaptation showed no clear gain on 12")
    expected = compute_accuracy(work / "model", work / "folder")
    assert enrolment.held_out["phones"].total.accuracy == pytest.approx(expected, abs=3)


def test_enrol_counts_decoding_failure_as_deletions(work, monkeypatch):
    failing_length = len(api.Recogniser(work / "model").features(work / "folder/4.csv"))

    def read_or_fail(model, decoder, features):
        if len(features) == failing_length:
            raise UtteranceError("no path")
        return read(model, decoder, features)

    monkeypatch.setattr(cross_validation, "read", read_or_fail)
    monkeypatch.setattr(
        Adapting, "models", lambda self, _, subsets, __: [self.model] * len(subsets)
    )
    score = api.enrol(work / "model", work / "folder").held_out["phones"]
    [missing_id] = score.missing
    assert len(score.alignments) == 12
    assert score.by_utterance[missing_id].deletions == len(perform(OTHER, 4).text)


def test_enrol_after_skipped_sentence_stops_and_names_matching_transcripts(work, tmp_path):
    source_by_name = {n: n + (n >= 4) for n in range(11)}
    with pytest.raises(api.LipcueError, match="7 of 11 recordings") as raised:
        api.enrol(work / "model", copy_recordings(work, tmp_path / "skipped", source_by_name))
    matches = re.findall(r"(\d+)\.csv: .* matches that of (\d+)", str(raised.value))
    assert set(matches) == {(str(n), str(n + 1)) for n in range(4, 11)}


def test_enrol_excludes_and_names_each_faulty_recording(work, tmp_path, monkeypatch):
    directory = copy_recordings(work, tmp_path / "faulty", {n: n for n in range(12)} | {0: 1, 1: 0})
    record(directory / "2.csv", Cuer(), 2)
    texts = {n: perform(OTHER, n).text for n in (3, 4)}
    for n, text in ((3, [*texts[3], *texts[3]]), (4, texts[4][: len(texts[4]) // 2])):
        write_landmarks(directory / f"{n}.csv", [as_tracked(perform(OTHER, n, text), OTHER, n)])
    landmarks = api.read_landmarks(directory / "5.csv")
    landmarks.face[len(landmarks) // 4 : 3 * len(landmarks) // 4] = np.nan
    write_landmarks(directory / "5.csv", [landmarks])
    with (directory / "text").open("a") as file:
        for n in (12, 13):
            print(n, *record(directory / f"{n}.csv", OTHER, n), file=file)
    adapted_on = set()

    def record_subsets(self, name, subsets, workers):
        adapted_on.update(
            utterance_id.rpartition("-")[2] for ids in subsets for utterance_id in ids
        )
        return [self.model] * len(subsets)

    monkeypatch.setattr(Adapting, "models", record_subsets)
    enrolment = api.enrol(work / "model", directory, skip_bad=True)
    expected = ["that of 1", "that of 0", "another person", "too long", "too short", "is lost"]
    assert list(enrolment.excluded) == [str(directory / f"{n}.csv") for n in range(6)]
    for (path, reason), phrase in zip(enrolment.excluded.items(), expected, strict=True):
        assert phrase in reason
        assert f"Left out {path}: {reason}" in enrolment.summary()
    assert adapted_on == {str(n) for n in range(6, 14)}
    assert not enrolment.held_out


def test_adapt_with_unrelated_transcripts_raises(work):
    model = api.Model.read(work / "model")
    source = api.DataDir(work / "dev")
    recording_ids, transcript_ids = source.utterances[:8], source.utterances[8:16]
    data = api.MemoryDataset(
        {name: source.features(name) for name in recording_ids},
        dict(zip(recording_ids, map(source.words, transcript_ids), strict=True)),
    )
    with pytest.raises(api.LipcueError, match="of 8 recordings cannot be adapted on"):
        api.adapt(data, model.lang, model)


@pytest.mark.slow
def test_cross_validate_scores_mismatched_recordings_and_prints_baseline(
    work, trained, lipcue, tmp_path
):
    source = api.DataDir(work / "dev")
    names = source.utterances[:10]
    transcripts = [source.words(name) for name in [names[1], names[0], *names[2:]]]
    features = {name: source.features(name) for name in names}
    data = api.MemoryDataset(features, dict(zip(names, transcripts, strict=True)))
    api.write_data(data, tmp_path / "data")
    arguments = ("--folds", 2, "data", trained / "data/lang", work / "model", "exp")
    stderr = lipcue("cross-validate", *arguments, cwd=tmp_path).stderr
    assert re.findall(r"not adapting on (\S+):", stderr) == names[:2]
    assert read_json(tmp_path / "exp/decode_folds/score.json")["utterances"] == 10
    [baseline] = re.findall(r"before adaptation: Corr [\d.]+, Acc ([\d.]+)", stderr)
    expected = api.score(data, api.decode(data, work / "model")).total.accuracy
    assert float(baseline) == pytest.approx(expected, abs=0.01)


def test_a_transcript_that_cannot_be_read_stops_it(work, lipcue, tmp_path):
    folder = shutil.copytree(work / "folder", tmp_path / "typo")
    (folder / "text").write_text((folder / "text").read_text().replace("\n3 ", "\n3 ʘ "))
    done = lipcue("enrol", work / "model", folder, tmp_path / "out", fails=True)
    assert "text:4: unknown symbol 'ʘ'" in done.stderr
    assert not (tmp_path / "out/model.json").exists()


@pytest.mark.parametrize("by", ["sentence", "cuer"])
def test_no_fold_is_adapted_on_its_own_sentences_or_cuer(work, monkeypatch, by):
    model, source = api.Model.read(work / "model"), api.DataDir(work / "dev")
    owners = {f"{cuer}-{key}": (cuer, key) for cuer in "abc" for key in source.utterances[:6]}
    data = api.MemoryDataset(
        {name: source.features(key) for name, (_, key) in owners.items()},
        {name: source.words(key) for name, (_, key) in owners.items()},
        {name: cuer for name, (cuer, _) in owners.items()},
    )
    trained_on = {}

    def models(self, name, subsets, workers):
        made = [replace(self.model, people=replace(self.model.people)) for _ in subsets]
        trained_on.update({each.people: keys for each, keys in zip(made, subsets, strict=True)})
        return made

    monkeypatch.setattr(Adapting, "models", models)
    monkeypatch.setattr(cross_validation, "read", lambda model, *_: trained_on[model.people])
    adapting, options = (
        Adapting.of(data, model.lang, model, False),
        cross_validation.FoldOptions(by=by),
    )
    seen = cross_validation.held_out_readings(adapting, options, None, [*owners], [*owners])
    side = by == "sentence"
    assert seen.keys() == owners.keys()
    for name, keys in seen.items():
        assert keys
        assert owners[name][side] not in {owners[key][side] for key in keys}


def test_the_sentences_to_record_cover_the_chart_early(lipcue):
    french, chart, sentences = language_named("fr"), CueChart.read(), enrolment_sentences()
    text = api.prepare_text({str(n): each.split() for n, each in enumerate(sentences)})
    lang = api.make_lexicon(text, api.Lang.of_phones(PHONES), size=1000)
    said = [lang.phones_of(french.divided(each, lang.lexicon)) for each in sentences]
    cues = [cue for phones in said[:10] for cue in chart.cues(phones)]
    assert {cue.shape for cue in cues} == chart.shapes.keys()
    assert {cue.position for cue in cues} == chart.positions.keys()
    assert {phone for phones in said[:20] for phone in phones} == set(PHONES)
    assert lipcue("sentences").stdout.splitlines()[1] == f"s01\t{sentences[0]}"


def test_corpora_of_other_rates_and_shapes_are_trained_together(trained, lipcue, tmp_path):
    stated = ("--source-fps", 25, "--source-width", 640, "--source-height", 480)
    lipcue("make-cue-feats", *stated, trained / "corpus/dev", "other", cwd=tmp_path)
    lipcue("combine-data", trained / "data/test_points", "other", "both", cwd=tmp_path)
    model = api.train_gmm(tmp_path / "both", trained / "data/lang", gaussians=100)
    assert model.chain.names == ["cues"]
    assert len(api.decode(tmp_path / "other", model)) == 5
