"""Writes a simulated cuer's landmark files, as a corpus with its sets."""

from collections.abc import Mapping

from lipcue.core.files import write_lines
from lipcue.core.parallel import progress
from lipcue.data.ctm import ctm_lines
from lipcue.data.datadir import write_tables
from lipcue.data.landmarks import write_landmarks
from lipcue.jobs.stage import Stage
from lipcue.simulate.cuer import Cuer, as_tracked, perform


def write_landmark_corpus(stage: Stage, cuer: Cuer, sizes: Mapping[str, int]) -> None:
    """`sizes` gives the sentences of each set."""
    for folder in ("landmarks", "dict"):
        (stage.work / folder).mkdir(exist_ok=True)
    chart = cuer.code.chart
    write_lines(stage.work / "dict/nonsilence_phones.txt", chart.consonants + chart.vowels)
    write_lines(stage.work / "dict/chart.txt", chart.lines())
    times: list[str] = []
    first = 0
    for name, count in sizes.items():
        tables: dict[str, dict[str, object]] = {"utt2spk": {}, "text": {}, "landmarks.scp": {}}
        for number in progress(range(first, first + count), name):
            utterance, performance = f"{cuer.name}-{number:05}", perform(cuer, number)
            file = f"landmarks/{utterance}.csv"
            write_landmarks(stage.work / file, [as_tracked(performance, cuer, number)])
            tables["utt2spk"][utterance] = cuer.name
            tables["text"][utterance] = " ".join(performance.text)
            tables["landmarks.scp"][utterance] = stage.output / file
            times += ctm_lines(utterance, performance.phones)
        write_tables(stage.work / name, tables)
        first += count
    write_lines(stage.work / "phones.ctm", times)
