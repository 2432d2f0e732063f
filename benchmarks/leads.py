"""How often the 95% intervals of `steps/resync.sh --shift auto` hold the right lead.

Simulated cuers have known leads. For a real cuer, random halves of DATA are measured apart, and
should hold the lead of the whole.
"""

import argparse
import multiprocessing
from pathlib import Path

import numpy as np

from lipcue.core.parallel import cores
from lipcue.data.datadir import DataDir
from lipcue.features.cues import CueOptions, cue_streams
from lipcue.features.resync import HAND_STREAMS
from lipcue.lang.lang import Lang
from lipcue.simulate.cuer import Cuer, as_tracked, perform
from lipcue.system.leads import leads_of_one_cuer


def simulated(seed, count):
    truth = dict(zip(HAND_STREAMS, np.random.default_rng(seed).uniform(0, 300, 2), strict=True))
    cuer = Cuer(seed, truth["position"], truth["shape"], jitter=30)
    performances = [perform(cuer, number) for number in range(count)]
    sentences = [
        (cue_streams(as_tracked(each, cuer, number), CueOptions()), each.text)
        for number, each in enumerate(performances)
    ]
    chart = cuer.code.chart
    return leads_of_one_cuer(
        sentences, Lang.of_phones(chart.consonants + chart.vowels, chart)
    ), truth


def real(data, lang, keys):
    dataset = DataDir(data)
    sentences = [(features, dataset.words(key)) for key, features in dataset.usable_features(keys)]
    return leads_of_one_cuer(sentences, Lang.read(lang))


def report(title, trials):
    """Each trial is the measured leads and the right ones."""
    leads = [(found[stream], truth[stream]) for found, truth in trials for stream in HAND_STREAMS]
    held = sum(lead.interval[0] <= truth <= lead.interval[1] for lead, truth in leads)
    margin = np.median([np.ptp(lead.interval) / 2 for lead, _ in leads])
    error = np.sqrt(np.mean([(lead.peak - truth) ** 2 for lead, truth in leads]))
    print(f"{title}: {held} of {len(leads)} hold it; ±{margin:.0f} ms; RMS error {error:.0f} ms")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, nargs="?", help="one cuer's unshifted features")
    parser.add_argument("lang", type=Path, nargs="?")
    parser.add_argument("--halvings", type=int, default=10)
    parser.add_argument("--cuers", type=int, default=20, help="to simulate")
    parser.add_argument("--sentences", type=int, default=30, help="of each simulated cuer")
    arguments = parser.parse_args()
    with multiprocessing.Pool(cores()) as pool:
        if arguments.cuers:
            cuers = [(seed, arguments.sentences) for seed in range(arguments.cuers)]
            report("simulated cuers", pool.starmap(simulated, cuers))
        if arguments.data:
            keys, random = DataDir(arguments.data).utterances, np.random.default_rng(0)
            orders = (random.permutation(keys).tolist() for _ in range(arguments.halvings))
            parts = [keys, *(sorted(order[first::2]) for order in orders for first in (0, 1))]
            tasks = [(arguments.data, arguments.lang, part) for part in parts]
            whole, *halves = pool.starmap(real, tasks, chunksize=1)
            truth = {stream: lead.peak for stream, lead in whole.items()}
            print("the whole:", {s: (lead.peak, lead.interval) for s, lead in whole.items()})
            report(f"halves of {len(keys)} sentences", [(half, truth) for half in halves])


if __name__ == "__main__":
    main()
