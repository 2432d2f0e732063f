"""What people wait for, beside an earlier commit of lipcue in the same run.

The earlier commit gets an environment with the libraries that it pins. Each version prepares CSF22
and trains one network of its own. CORPORA holds csf22/ and people/. Transcription times are medians
of a few whole processes, on two cores.
"""

import argparse
import os
import statistics
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

from kaldi import timed

ROOT = Path(__file__).absolute().parents[1]
EPOCHS, REPEATS = 4, 5
API = "import sys, lipcue; lipcue.Recogniser(sys.argv[1]{}).transcribe(sys.argv[2])"
TRAINING = """
import sys, lipcue
lipcue.train_nnet(*sys.argv[1:3], options=lipcue.SequenceOptions(epochs=int(sys.argv[3])))
"""


class Version:
    def __init__(self, root, environment, work):
        self.root, self.environment, self.work, self.trainings = root, environment, work, 0
        self.python = environment / "bin/python"
        work.mkdir(parents=True)
        self.can_refuse = (root / "src/lipcue/system/misfit.py").exists()

    def run(self, *command):
        variables = [f"PYTHONPATH={self.root}/src", f"LIPCUE_ENV={self.environment}"]
        return timed(["env", *variables, *command], self.work, self.work / "log")

    def lipcue(self, *arguments):
        return self.run(self.python, "-m", "lipcue", *arguments)

    def prepare(self, corpus):
        recipe = self.root / "egs/csf22/run.sh"
        self.run(recipe, "--corpus", corpus, "--work-dir", self.work, "--stop-stage", 1)
        self.lipcue("compile")
        self.train("exp/nnet")
        self.lipcue("train-lm", "--order", 5, "data/local/lm_text", "data/lang", "exp/lm")
        self.lipcue("mkgraph", "--lm", "exp/lm/lm.arpa", "data/lang", "exp/nnet", "exp/nnet/graph")

    def train(self, output=None):
        self.trainings += 1
        inputs = "data/train_points", "data/lang"
        return self.lipcue("train-nnet", "--epochs", EPOCHS, *inputs, output or self.trainings)

    def transcribe(self, model, file):
        """The video is Mandarin, so a version that can tell must be made to go on."""
        keep = ["--misfit", "keep"] if self.can_refuse else []
        return median(lambda: self.lipcue("transcribe", *keep, model, file))

    def through_the_api(self, model, file):
        script = API.format(", misfit='keep'" if self.can_refuse else "")
        return median(lambda: self.run(self.python, "-c", script, model, file))


def median(measure):
    return statistics.median_low((cost.wall, cost.memory) for cost in repeated(measure))


def repeated(measure):
    measure()  # fills the caches
    return [measure() for _ in range(REPEATS)]


@contextmanager
def one_busy_core():
    with subprocess.Popen([sys.executable, "-c", "while True: pass"]) as neighbour:
        try:
            yield
        finally:
            neighbour.kill()


def ten_seconds_of(video, work):
    subprocess.run(
        ["ffmpeg", "-v", "error", "-i", video, "-t", "10", work / "clip.mp4"], check=True
    )
    return work / "clip.mp4"


def installed(commit, python, work):
    source = work / "source"
    source.mkdir(parents=True)
    archive = subprocess.check_output(["git", "archive", commit], cwd=ROOT)
    subprocess.run(["tar", "-x"], input=archive, cwd=source, check=True)
    setup = ["env", "LIPCUE_ENV=", "PYTHONPATH=", f"PYTHON={python}", source / "utils/setup.sh"]
    subprocess.run(setup, stdout=sys.stderr, check=True)
    return Version(source, source / ".venv", work / "then")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", type=Path)
    parser.add_argument("work_dir", type=Path, help="a new directory")
    parser.add_argument("--commit", default="83d3456", help="to compare with (default: 0.1.0)")
    parser.add_argument("--python", default="python3.12", help="one that the commit runs on")
    given = parser.parse_args()
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:2])
    corpora, work = given.corpora.absolute(), given.work_dir.absolute()
    then = installed(given.commit, given.python, work)
    now = Version(ROOT, Path(sys.prefix), work / "now")
    for version in (now, then):
        version.prepare(corpora / "csf22")

    landmarks = min(corpora.glob("csf22/data/mediapipe_test_coordinates/*.csv"))
    video = ten_seconds_of(max(corpora.glob("people/mandarin/*.mp4"), key=os.path.getsize), work)
    print(f"| Work | Seconds | MB | At {given.commit} | MB | Ratio |\n|---|---|---|---|---|---|")
    for what, file in (("one landmark file", landmarks), ("10 s of 720p video", video)):
        for way, measure in (("command", Version.transcribe), ("API", Version.through_the_api)):
            before = measure(then, "exp/nnet", file)
            for units, model in (("phones", "exp/nnet"), ("French words", "french")):
                after = measure(now, model, file)
                cells = "{:.2f} | {:.0f} | {:.2f} | {:.0f}".format(*after, *before)
                print(
                    f"| {what}, to {units}, by the {way} | {cells} | {before[0] / after[0]:.1f}x |"
                )

    print("\n| Training a network | Alone (s) | Beside one busy core (s) | Slower by |")
    print("|---|---|---|---|")
    inputs = "data/train_points", "data/lang", EPOCHS
    for title, train in (
        ("By the step", now.train),
        ("By the API", lambda: now.run(now.python, "-c", TRAINING, *inputs)),
        (f"By the step, at {given.commit}", then.train),
    ):
        alone = train().wall
        with one_busy_core():
            beside = train().wall
        print(f"| {title} | {alone:.1f} | {beside:.1f} | {beside / alone:.1f}x |", flush=True)


if __name__ == "__main__":
    main()
