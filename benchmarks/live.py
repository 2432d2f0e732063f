"""Live captions: their errors and delays on real cueing, their pace on video, and their memory.

CORPORA holds csf22/, cuer2/, french/ and people/. It uses the shipped model, on one core.
"""

import argparse
import os
import resource
import subprocess
import tempfile
import time
from dataclasses import replace
from itertools import cycle
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

import lipcue
from lipcue.data.landmarks import Landmarks
from lipcue.evaluate.scoring import GAP, align
from lipcue.evaluate.words import references_for
from lipcue.features.resync import PAPER_LEADS
from lipcue.lang.writing import as_in_lexicon
from lipcue.video.reader import read_frames

ROOT = Path(__file__).parents[1]
PERIOD = 1 / 30
SHORT_PAUSE = 1.0  # seconds between two sentences, from the hand's leaving to its return
DELAYS = {
    "shown": "From a word's last cue until a word shows there",
    "right": "until it shows in its final form",
    "final": "From a sentence's last cue until it is final",
    "gone": "From the hand's leaving",
}


def joined(recordings):
    parts, clock = [], 0.0
    for each in recordings:
        parts.append(replace(each, times=each.times - each.times[0] + clock))
        clock = parts[-1].times[-1] + PERIOD
    return Landmarks.join(parts)


def trimmed(recording):
    seen, margin = np.flatnonzero(recording.hand_seen), round(SHORT_PAUSE / 2 / PERIOD)
    return recording[max(seen[0] - margin, 0) : seen[-1] + margin + 1]


def played(recogniser, frames):
    """Yields each caption with the time at which it would show, had the frames come at their pace.

    The clock jumps over the waits, so that this takes only as long as the work.
    """
    skipped = 0.0

    def arriving():
        nonlocal skipped
        skipped = -time.perf_counter()
        for moment, frame in frames:
            skipped += max(moment - (time.perf_counter() + skipped), 0)
            yield frame

    for caption in lipcue.captions(recogniser, arriving()):
        yield caption, time.perf_counter() + skipped


def frames_of(stream):
    return ((stream.times[number], stream[number : number + 1]) for number in range(len(stream)))


def delays(recogniser, stream, shown):
    """Each of DELAYS, for every word or sentence.

    The model's alignment times a word's last phone, and its cue is taken to lead by the paper's.
    """
    guesses, found = [], {name: [] for name in DELAYS}
    for caption, moment in shown:
        guesses.append((caption.text.split(), moment))
        if not caption.is_final:
            continue
        if caption.words:
            span = np.searchsorted(stream.times, [caption.words[0].start - 0.5, caption.time])
            phones = recogniser.align(stream[slice(*span)], caption.text).phones
            starts = np.array([phone.start for phone in phones if phone.label != "sil"])
            for place, word in enumerate(caption.words):
                last_cue = starts[starts < word.end - 1e-3].max() - PAPER_LEADS["position"] / 1000
                shown_as = [
                    (word_at(place, guess, caption.text.split()), at) for guess, at in guesses
                ]
                found["shown"].append(next(at for seen, at in shown_as if seen != GAP) - last_cue)
                found["right"].append(
                    next(at for seen, at in shown_as if seen == word.label) - last_cue
                )
            found["final"].append(moment - last_cue)
            hand = stream[slice(*span)]
            found["gone"].append(moment - hand.times[hand.hand_seen][-1])
        guesses = []
    return found.values()


def word_at(place, guess, final):
    """What a guess shows in the place of one of the final sentence's words."""
    pairs = [pair for pair in align(final[: len(guess) + 1], guess) if pair[0] != GAP]
    return pairs[place][1] if place < len(pairs) else GAP


def print_accuracy(recogniser, data):
    lang, files = recogniser.decoder.lang, data.table("landmarks.scp")
    recordings = [lipcue.read_landmarks(files[key]) for key in data.utterances]
    references = references_for(data, lang)
    said = [word for key in data.utterances for word in references[key]]

    def error(heard):
        words = as_in_lexicon(" ".join(heard).lower().split(), lang)
        return 100 - lipcue.score({"all": said}, {"all": words}).total.accuracy

    decoded = lipcue.decode(lipcue.extract_features(data, recogniser.model.chain), recogniser.model)
    print(f"{len(recordings)} sentences. Delays are the median and the 95th percentile.\n")
    print("| Input | Word error | Sentences | Refused |", " | ".join(DELAYS.values()), "|")
    print("|---" * 8 + "|")
    one_by_one = error(
        lipcue.as_written([w for key in data.utterances for w in decoded[key]], lang)
    )
    print(f"| One by one, with `decode` | {one_by_one:.1f} | {len(decoded)} | | | | | |")
    for name, stream in (
        ("Joined as they were recorded", joined(recordings)),
        (f"Joined with pauses of {SHORT_PAUSE:g} s", joined(map(trimmed, recordings))),
    ):
        shown = list(played(recogniser, frames_of(stream)))
        finals = [caption for caption, _ in shown if caption.is_final]
        late = (
            "{:.2f} s, {:.2f} s".format(*np.percentile(each, [50, 95]))
            for each in delays(recogniser, stream, shown)
        )
        counts = len(finals), sum(bool(caption.misfit) for caption in finals)
        cells = name, f"{error(caption.text for caption in finals):.1f}", *counts, *late
        print("|", " | ".join(map(str, cells)), "|", flush=True)
    return recordings


def print_pace(recogniser, clips):
    """Every frame is kept, and decoding counts."""
    seconds = 0.0

    def frames():
        nonlocal seconds
        for clip in clips:
            start = seconds
            for frame in read_frames(clip):
                seconds = start + frame.time + PERIOD
                yield replace(frame, time=start + frame.time)

    shown, start = lipcue.captions(recogniser, frames()), time.perf_counter()
    for _ in shown:
        pass
    share = (time.perf_counter() - start) / seconds
    print(f"\n{seconds:.0f} s of real 720p video at 30 fps take {share:.0%} of one core.")


def print_memory(recogniser, recordings, minutes):
    def frames():
        clock = 0.0
        for recording in cycle(recordings):
            stream = replace(recording, times=recording.times + clock)
            yield from (frame for _, frame in frames_of(stream))
            if (clock := stream.times[-1] + PERIOD) > 60 * minutes:
                return

    resident = {}
    for caption in lipcue.captions(recogniser, frames()):
        if (minute := int(caption.time / 60)) not in resident:
            pages = int(Path("/proc/self/statm").read_text().split()[1])
            resident[minute] = pages * resource.getpagesize() / 1e6
    marks = (f"{resident[m]:.0f} MB at {m}" for m in (minutes // 12, minutes // 2, minutes - 1))
    print(f"\nOver {minutes} minutes of landmarks it holds {', '.join(marks)}.")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", type=Path)
    parser.add_argument("--set", default="test", choices=("train", "dev", "test"))
    parser.add_argument("--minutes", type=int, default=60, help="for memory; 0 for none")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as work:
        recipe = [ROOT / "egs/french/run.sh", "--corpora", given.corpora, "--work-dir", work]
        subprocess.run([*recipe, "--stop-stage", "0"], check=True, capture_output=True)
        os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])
        os.environ["OMP_NUM_THREADS"] = "1"
        threadpool_limits(1)  # BLAS started its threads on import, and they keep every core
        recogniser = lipcue.Recogniser("french")
        recordings = print_accuracy(
            recogniser, lipcue.DataDir(f"{work}/data/local/{given.set}_words")
        )
    print_pace(recogniser, sorted(given.corpora.glob("people/mandarin/*.mp4")))
    if given.minutes:
        print_memory(recogniser, recordings, given.minutes)


if __name__ == "__main__":
    main()
