"""What `annotate` does with variant cues, tracking losses, unrelated sound and uncertain hands."""

import wave
from dataclasses import replace

import numpy as np
import pytest
from filming import talk
from scipy.signal import butter, sosfilt

import lipcue as api
from lipcue.annotation.confidence import fit_confidence_weights, predict_confidences
from lipcue.annotation.formats import rows_of, tiers_of
from lipcue.annotation.reader import READER_FILE, CueReader
from lipcue.annotation.transcript import Transcript, Word, align_cues
from lipcue.core import storage
from lipcue.lang.chart import FRENCH, Cue, CueChart
from lipcue.simulate.cuer import Cuer, as_tracked, perform

CUER = Cuer(seed=7, speed=0.8)
PHONES = "b ɔ̃ ʒ u ʁ l e z a m i s a l y t u l ɛ̃ m ɔ̃ d ɛ f i"
SAMPLE_RATE_HZ = 16000


@pytest.fixture(scope="module")
def annotator():
    return api.Annotator()


def simulate_landmarks(phones, cuer=CUER):
    return as_tracked(perform(cuer, 0, phones.split()), cuer, 0)


def hide_part(landmarks, part, start, end):
    points = getattr(landmarks, part).copy()
    points[(start <= landmarks.times) & (landmarks.times <= end)] = np.nan
    return replace(landmarks, **{part: points})


@pytest.mark.parametrize(
    ("cued_vowel", "expected_position", "mismatch"),
    [("ə", "side", ""), ("ø", "cheekbone", ""), ("i", "side", "position")],
)
def test_schwa_is_accepted_at_side_or_cheekbone_only(
    annotator, cued_vowel, expected_position, mismatch
):
    landmarks = simulate_landmarks(f"t u d {cued_vowel} m ɛ̃")
    for transcript in ("t u d ə m ɛ̃", "tout demain"):
        syllable = annotator.annotate(landmarks, transcript).syllables[1]
        assert (syllable.phones, syllable.expected_position) == (("d", "ə"), expected_position)
        assert syllable.mismatch == mismatch


def test_symbol_with_several_phones_accepts_each_position_after_chart_round_trip(tmp_path):
    chart = CueChart.read().in_symbols({"x": ("ø", "ə"), "@": ("ə",), "2": ("ø",), "d": ("d",)})
    (tmp_path / "chart.txt").write_text("\n".join(chart.lines()), "utf-8")
    words = [Word(vowel, [("d", vowel)]) for vowel in "x@2"]
    cueing = Transcript(words, CueChart.read(tmp_path / "chart.txt"), True).cueing([])
    positions = [[cue.position for cue in syllable.accepted_cues] for syllable in cueing.expected]
    assert positions == [["cheekbone", "side"], ["side", "cheekbone"], ["cheekbone"]]


@pytest.mark.parametrize("line", ["also-position ear ə", "also-position chin t", "also-position"])
def test_invalid_alternative_position_reports_its_line(tmp_path, line):
    (tmp_path / "chart.txt").write_text(f"{line}\n{FRENCH.read_text('utf-8')}", "utf-8")
    with pytest.raises(api.LipcueError, match=r"chart\.txt:1:"):
        CueChart.read(tmp_path / "chart.txt")


def test_align_cues_puts_deletions_in_the_unobserved_gap():
    first, second = Cue("1", "side"), Cue("2", "chin")
    expected = [(first,), (second,), (first,), (second,)]
    for gap_index, deleted_indices in enumerate([[0, 1], [1, 2], [2, 3]]):
        pairs = align_cues(expected, [first, second], [gap_index])
        assert [index for index, detected in pairs if detected is None] == deleted_indices


@pytest.mark.parametrize(("first_lost", "last_lost"), [(6, 12), (4, 7), (0, 5)])
def test_lost_hand_is_reported_and_its_syllables_are_unobserved(
    annotator, caplog, first_lost, last_lost
):
    targets = perform(CUER, 0, PHONES.split()).targets
    start = targets[first_lost] - 0.15 if first_lost else 0
    end = targets[last_lost] + 0.15 if last_lost < len(targets) - 1 else np.inf
    landmarks = hide_part(simulate_landmarks(PHONES), "hand", start, end)
    annotation = annotator.annotate(landmarks, PHONES)
    mismatches = [syllable.mismatch for syllable in annotation.syllables]
    assert set(mismatches[first_lost:last_lost]) == {"unobserved"}
    assert "missing" not in mismatches
    assert mismatches.count("unobserved") <= last_lost - first_lost + 2
    assert "the hand is lost while the lips go on" in caplog.text
    job_result = storage.to_bytes(annotation.syllables, temporary=True)  # as in measure-cues
    assert list(storage.from_bytes(job_result, "job", temporary=True)) == annotation.syllables
    tiers = tiers_of(annotation)
    [span] = tiers["unobserved"]
    assert span.start < targets[first_lost + 1] < targets[last_lost] < span.end
    assert not any("missing" in segment.label for segment in tiers["mismatch"])
    rows = rows_of("clip", annotator.annotate(landmarks))
    marks = [row for row in rows if row[4] == "[?]"]
    assert marks == [("clip", span.start, None, span.end, "[?]", "[?]", None)]
    assert [row[3] for row in rows] == sorted(row[3] for row in rows)


def test_pauses_between_sentences_give_no_warning(annotator):
    annotation = annotator.annotate(talk(range(3))[0])
    assert (annotation.unobserved_spans, annotation.warnings) == ([], [])


def test_lost_face_gives_a_warning_and_no_interpolated_lip_times(annotator):
    landmarks = simulate_landmarks(PHONES)
    start = 0.55 * landmarks.times[-1]
    annotation = annotator.annotate(hide_part(landmarks, "face", start, np.inf), PHONES)
    assert any("the face is lost for" in warning for warning in annotation.warnings)
    assert all(syllable.lips < start for syllable in annotation.syllables if syllable.lips)


def test_sentence_without_a_face_is_unobserved_and_the_others_are_read(annotator):
    whole, (first, second) = talk(range(2))
    annotation = annotator.annotate(hide_part(whole, "face", second.times[0], np.inf))
    assert len(annotation.cues) == len(annotator.annotate(first).cues)
    [span] = annotation.unobserved_spans
    assert span.start < annotator.annotate(second).cues[1].target < span.end


def write_speech(path, phones, duration, map_time):
    """Write noise in the frequency bands of each phone's manner, at `map_time` of its times."""
    rng = np.random.default_rng(0)
    sample_count = round(duration * SAMPLE_RATE_HZ)
    voicing, formants, frication = (
        sosfilt(
            butter(4, band, "band", fs=SAMPLE_RATE_HZ, output="sos"), rng.normal(size=sample_count)
        )
        for band in ((100, 400), (500, 2500), (3500, 7500))
    )
    sources = dict.fromkeys(CueChart.read().vowels, 2 * voicing + formants)
    sources |= dict.fromkeys("mnlʁ", voicing + formants / 4) | dict.fromkeys("bd", voicing / 3)
    sources |= dict.fromkeys("sf", frication / 4) | dict.fromkeys("zʒ", (voicing + frication) / 4)
    sources["t"] = frication / 20
    samples = rng.normal(0, 1e-3, sample_count)
    for phone in (phone for phone in phones if phone.label in sources):
        span = slice(*(round(map_time(time) * SAMPLE_RATE_HZ) for time in (phone.start, phone.end)))
        samples[span] += sources[phone.label][span]
    with wave.open(str(path), "wb") as file:
        file.setparams((1, 2, SAMPLE_RATE_HZ, 0, "NONE", ""))
        file.writeframes((5000 * samples).astype("<i2").tobytes())
    return path


def test_only_synchronous_sound_gives_leads(annotator, tmp_path):
    phones, landmarks = perform(CUER, 0, PHONES.split()).phones, simulate_landmarks(PHONES)
    duration = landmarks.times[-1]
    synchronous = write_speech(tmp_path / "a.wav", phones, duration, lambda time: time)
    annotation = annotator.annotate(landmarks, PHONES, synchronous)
    midpoints = np.array([(phone.start + phone.end) / 2 for phone in phones])
    times = [syllable.sound for syllable in annotation.syllables if syllable.sound]
    assert len(times) >= 10
    assert np.median([abs(midpoints - time).min() for time in times]) < 0.02
    assert annotation.warnings == []

    faster_take = write_speech(tmp_path / "b.wav", phones, duration, lambda time: 0.7 * time + 0.8)
    annotation = annotator.annotate(landmarks, PHONES, faster_take)
    without_sound = api.Annotator(ignore_sound=True).annotate(landmarks, PHONES, synchronous)
    assert {syllable.sound for syllable in annotation.syllables} == {None}
    assert "no leads over the sound" in annotation.warnings[0]
    assert annotation.phones
    assert replace(annotation, warnings=[]) == without_sound


def test_fit_confidence_weights_recovers_the_generating_probabilities():
    rng = np.random.default_rng(0)
    features = np.column_stack([np.ones(20000), rng.normal(size=(20000, 3))])
    probabilities = 1 / (1 + np.exp(-features @ [1.0, 1.5, -0.5, 0.0]))
    weights = fit_confidence_weights(features, rng.random(20000) < probabilities)
    assert np.abs(predict_confidences(weights, features) - probabilities).mean() < 0.01


@pytest.mark.parametrize("weights", [(1.0,), (0.0, 0.0, 0.0, float("nan"))])
def test_reader_with_invalid_confidence_weights_is_refused(tmp_path, weights):
    storage.save(tmp_path / READER_FILE, CueReader((), weights))
    with pytest.raises(api.LipcueError, match="confidence_weights"):
        api.Annotator(reader=tmp_path)


def test_confidence_of_an_unseen_real_cuer_is_lower_than_the_known_cuers(annotator, corpora):
    def compute_mean_confidence(pattern):
        files = sorted(corpora.glob(pattern))[-4:]
        return np.mean([cue.confidence for file in files for cue in annotator.annotate(file).cues])

    assert compute_mean_confidence("cuer2/data/*_coordinates/*.csv") < 0.8
    assert compute_mean_confidence("csf22/data/*_test_coordinates/*.csv") > 0.85
