"""`lipcue annotate`, against the simulator's truth and on real people."""

import csv
import io
import re
import wave
from dataclasses import replace
from xml.etree import ElementTree

import numpy as np
import pytest
from filming import talk
from toys import CHART

import lipcue as api
from lipcue.annotation.glimpses import glimpses_of
from lipcue.annotation.hand import Hand
from lipcue.annotation.movements import timed
from lipcue.annotation.reader import CueReader
from lipcue.annotation.transcript import align_cues
from lipcue.core.files import read_json
from lipcue.data.landmarks import write_landmarks
from lipcue.data.textgrid import read_textgrid
from lipcue.lang.chart import CHARTS, place_of
from lipcue.simulate.cuer import Cuer, as_tracked, perform
from lipcue.video.reader import read_frames

CUER = Cuer(seed=7, speed=0.8)
BONJOUR = "b ɔ̃ ʒ u ʁ l e z a m i"
CUES = ["4 mouth", "1 chin", "3 side", "6 throat", "2 side", "5 mouth"]


@pytest.fixture(scope="module")
def annotator():
    return api.Annotator()


def cueing(phones, cuer=CUER):
    return as_tracked(perform(cuer, 0, phones.split()), cuer, 0)


def rows_in(text):
    return list(csv.DictReader(io.StringIO(text)))


def named(cues):
    return [f"{cue.shape} {cue.position}" for cue in cues]


@pytest.fixture
def clip(tmp_path):
    write_landmarks(tmp_path / "clip.csv", [cueing(BONJOUR)])
    return tmp_path / "clip.csv"


@pytest.mark.parametrize("chart", CHARTS)
def test_cues_and_targets_are_the_simulators(chart):
    annotator, right, near = api.Annotator(api.CorpusOptions(chart=chart)), [], []
    for seed in range(1, 11):
        cuer = Cuer(seed, jitter=30, left_handed=seed % 2 == 1, fps=(30, 50)[seed > 5], chart=chart)
        performance = perform(cuer, 0)
        cues = annotator.annotate(as_tracked(performance, cuer, 0)).cues
        times = [time for cue in cues for time in (cue.start, cue.target, cue.end)]
        assert times == sorted(times)
        made = [each.cue for each in cuer.code.chart.syllables(performance.text)]
        for a, b in align_cues([(cue,) for cue in made], [cue.cue for cue in cues]):
            is_pair = a is not None and b is not None
            right.append(is_pair and cues[b].cue == (made[a].shape, place_of(made[a].position)))
            near.append(is_pair and abs(cues[b].target - performance.targets[a]) <= 0.04)
    assert np.mean(right) > 0.8
    assert np.mean(near) > 0.65


def test_cues_with_one_shape_or_one_place_or_both_stay_apart(annotator):
    cues = annotator.annotate(cueing("m i t u f a p a p a l e")).cues
    assert named(cues) == ["5 mouth", "5 chin", "5 side", "1 side", "1 side", "6 throat"]


def test_cueing_at_a_third_of_the_pace_is_read_alike(annotator):
    found = cueing(BONJOUR)
    assert named(annotator.annotate(replace(found, times=3 * found.times)).cues) == CUES


def test_a_hold_ends_when_the_hand_leaves_for_a_cue_that_was_not_read():
    hand = Hand.of(cueing(BONJOUR))
    glimpses = glimpses_of(CueReader.read(), hand, CHART)
    whole, without_third = timed(glimpses, hand), timed(glimpses[:2] + glimpses[3:], hand)
    assert without_third[1].end == pytest.approx(whole[1].end, abs=0.04)


def test_a_repeated_cue_with_no_visible_tap_leaves_the_next_cue_its_movement():
    hand = Hand.of(cueing(BONJOUR))
    glimpses = glimpses_of(CueReader.read(), hand, CHART)
    whole = timed(glimpses, hand)
    again = glimpses[1]._replace(time=whole[1].end)
    assert timed([*glimpses[:2], again, *glimpses[2:]], hand)[3:] == whole[2:]


def test_a_long_recording_gives_the_cues_of_its_sentences(annotator):
    whole, parts = talk(range(3))
    apart = [cue for part in parts for cue in annotator.annotate(part).cues]
    text = " ".join(phone for number in range(3) for phone in perform(Cuer(), number).text)
    together = annotator.annotate(whole, text)
    assert [cue.target for cue in together.cues] == pytest.approx(
        [c.target for c in apart], abs=0.03
    )
    assert [phone.label for phone in together.phones] == text.split()


def test_a_still_hand_makes_no_cue_and_no_hand_is_an_error(annotator):
    found = cueing(BONJOUR)
    still = np.broadcast_to(found.hand[np.flatnonzero(found.hand_seen)[30]], found.hand.shape)
    assert annotator.annotate(replace(found, hand=still)).cues == []
    with pytest.raises(api.UtteranceError, match="no hand"):
        annotator.annotate(replace(found, hand=still * np.nan))


@pytest.mark.parametrize(
    ("cued", "marks"),
    [
        (BONJOUR, {}),
        (BONJOUR.replace("ʒ", "g"), {1: "shape"}),
        (BONJOUR.replace("e", "i"), {3: "position"}),
        (BONJOUR.replace("ʒ u", ""), {1: "missing"}),
        (BONJOUR.replace("l e", "l e j u"), {4: "extra"}),
    ],
)
def test_a_miscue_is_marked(annotator, cued, marks):
    syllables = annotator.annotate(cueing(cued), "Bonjour, les amis !").syllables
    assert {n: each.mismatch for n, each in enumerate(syllables) if each.mismatch} == marks
    assert (syllables[-2].word, syllables[-2].phones) == ("amis", ("z", "a"))


def test_another_sentences_transcript_is_refused(annotator):
    with pytest.raises(api.MisfitError, match="check the transcript"):
        annotator.annotate(talk([0, 1])[0], " ".join(perform(Cuer(), 5).text * 2))


@pytest.mark.parametrize("lead", [0, 250])
def test_each_syllables_lead_over_the_lips_is_the_simulators(annotator, lead):
    cuer, errors = Cuer(3, lead, lead, jitter=30), []
    for number in range(6):
        performance, place = perform(cuer, number), 0
        found = annotator.annotate(
            as_tracked(performance, cuer, number), " ".join(performance.text)
        )
        expected = (each for each in found.syllables if each.expected)
        for each, target in zip(expected, performance.targets, strict=True):
            last = performance.phones[place := place + len(each.phones)]
            if each.lead_over_lips is not None:
                errors.append(each.lead_over_lips - ((last.start + last.end) / 2 - target))
    assert len(errors) > 40
    assert (abs(np.median(errors)) < 0.02, np.median(np.abs(errors)) < 0.035) == (True, True)


def test_csv_is_printed_and_a_bad_file_costs_only_itself(lipcue, clip):
    formula = clip.rename(clip.with_name("=1+1, é.csv"))
    clip.write_text("nothing")
    done = lipcue("annotate", clip.name, formula.name, fails=True, cwd=clip.parent)
    assert done.stdout.startswith("file,start,target,end,shape,position,confidence\n")
    rows = rows_in(done.stdout)
    assert [f"{row['shape']} {row['position']}" for row in rows] == CUES
    assert {row["file"] for row in rows} == {"'=1+1, é.csv"}
    assert "clip.csv:1:" in done.stderr


@pytest.mark.slow
def test_a_table_of_transcripts_gives_tiers_and_nothing_is_replaced(lipcue, clip):
    table = clip.with_name("said.csv")
    table.write_bytes("file;text\r\nCLIP;Bonjour, les amis !\r\nother;Non.\r\n".encode("utf-16"))
    command = ("annotate", "--format", "textgrid", "--transcripts", table, clip)
    lipcue(*command, cwd=clip.parent)
    tiers = read_textgrid(clip.with_suffix(".TextGrid"))
    labels = {name: [each.label for each in tier] for name, tier in tiers.items()}
    assert (
        labels["expected"]
        == CUES
        == list(map(" ".join, zip(labels["shape"], labels["position"], strict=True)))
    )
    assert (labels["words"], labels["phones"]) == (["bonjour", "les", "amis"], BONJOUR.split())
    assert (labels["mismatch"], labels["lead over sound"]) == ([], [])
    assert "exists" in lipcue(*command, cwd=clip.parent, fails=True).stderr


def test_a_chart_with_other_places_is_refused(tmp_path):
    (chart := tmp_path / "chart.txt").write_text(
        CHARTS["french"].read_text().replace("chin", "ear")
    )
    with pytest.raises(api.LipcueError, match="ear cannot be read"):
        api.Annotator(api.CorpusOptions(chart=chart))


def test_sound_that_is_silent_or_of_another_length_gives_no_lead(annotator, clip):
    def silence(seconds):
        with wave.open(str(clip.with_suffix(".wav")), "wb") as file:
            file.setparams((1, 2, 16000, 0, "NONE", ""))
            file.writeframes(bytes(32000 * seconds))
        return clip.with_suffix(".wav")

    assert {each.sound for each in annotator.annotate(clip, BONJOUR, silence(3)).syllables} == {
        None
    }
    with pytest.raises(api.UtteranceError, match=r"lasts 20\.0 s"):
        annotator.annotate(clip, BONJOUR, silence(20))


@pytest.mark.slow
def test_the_step_feeds_the_report(lipcue, trained, tmp_path):
    lipcue("measure-cues", trained / "corpus/train", trained / "data/lang", tmp_path / "exp/cues")
    summary = read_json(tmp_path / "exp/cues/cues.json")
    rows = rows_in((tmp_path / "exp/cues/cues.csv").read_text())
    leads = [
        1000 * float(row["lead_over_lips"])
        for row in rows
        if row["lead_over_lips"] and row["position"] == "chin" and not row["mismatch"]
    ]
    lead = summary["leads"]["position"]["chin"]["hand over lips"]
    assert (lead["count"], lead["mean"]) == (len(leads), round(np.mean(leads)))
    assert sum(count for *_, count in summary["confusions"]["shape"]) == len(rows)
    lipcue("report", tmp_path)
    page = (tmp_path / "report.html").read_text()
    for row in ("cuer: cuer1", "position: chin", "shape: 5", "place in the sentence: end"):
        assert f"<td>{row}</td>" in page


def test_the_times_in_real_sound_are_an_outside_aligners(annotator, corpora):
    sentences, errors = corpora / "cuer2/stimuli/sentences", []
    for name in ("sent_01", "sent_05"):
        landmarks = corpora / f"cuer2/data/mediapipe_train_coordinates/{name}_coordinates.csv"
        text = (sentences / f"txt/{name}.txt").read_text("utf-8")
        words = annotator.annotate(landmarks, text, sentences / f"wav/{name}.wav").words
        known = read_textgrid(sentences / f"mfa_out/{name}.TextGrid")["words"]
        for word in words:
            errors += sorted(abs(word.start - k.start) for k in known if k.label == word.label)[:1]
    assert len(errors) > 12
    assert np.median(errors) < 0.08


@pytest.mark.slow
def test_real_video_gives_an_elan_file_and_an_overlay(corpora, lipcue, tmp_path):
    video = tmp_path / "clip é & co.mp4"
    video.write_bytes((corpora / "people/mandarin/cuer11.mp4").read_bytes())
    options = ("--chart", "mandarin", "--text", "wo xiang ni le", "--format", "eaf")
    lipcue("annotate", *options, "--output-dir", tmp_path / "out", video)
    document = ElementTree.parse(tmp_path / "out/clip é & co.eaf")
    media = document.find("HEADER/MEDIA_DESCRIPTOR").attrib
    assert (media["MEDIA_URL"], media["MIME_TYPE"]) == (f"file://{video}", "video/mp4")
    shapes = [each.text for each in document.findall("TIER[@TIER_ID='shape']//ANNOTATION_VALUE")]
    assert re.search("6.*8.*4", "".join(shapes))

    lipcue("overlay", "--show", "cues", "--chart", "mandarin", video, tmp_path / "cues.mp4")
    corners = [
        frame.image[50:100, :300].astype(int) for frame in read_frames(tmp_path / "cues.mp4")
    ]
    assert {bool((each[..., 1] - each[..., 0] > 150).any()) for each in corners} == {True, False}


@pytest.mark.slow
def test_photographs_give_their_shapes(corpora, lipcue):
    rows = rows_in(lipcue("annotate", *corpora.glob("people/shapes/*.jpg")).stdout)
    assert sum(f"shape{row['shape']}_" in row["file"] for row in rows) >= 32
