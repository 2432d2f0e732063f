import re
import subprocess

import numpy as np
import pytest

from lipcue.evaluate.scoring import Counts, Score, align


def sentences(seed, count):
    """Few symbols make many ties, which is where scorers differ."""
    random = np.random.default_rng(seed)
    return {
        f"s-{n:03}": [str(w) for w in random.choice([*"abcd"], random.integers(1 - seed, 12))]
        for n in range(count)
    }


@pytest.mark.requires_program("sctk")
def test_each_sentences_counts_are_sclites(tmp_path):
    references, hypotheses = sentences(0, 999), sentences(1, 999)
    for name, text in (("ref", references), ("hyp", hypotheses)):
        (tmp_path / name).write_text("".join(f"{' '.join(v)} ({k})\n" for k, v in text.items()))
    command = "sctk sclite -r ref trn -h hyp trn -i spu_id -o pra stdout"
    report = subprocess.check_output(command.split(), cwd=tmp_path, text=True)
    found = re.findall(r"id: \((\S+)\)\nScores: \(#C #S #D #I\) (.*)", report)
    theirs = {key: Counts(*map(int, counts.split())) for key, counts in found}
    assert Score.of(references, hypotheses, "sclite").by_utterance == theirs


def test_hresults_keeps_a_hit_that_kaldis_costs_give_up():
    said, heard = [*"abc"], [*"xya"]
    assert Counts.of(align(said, heard, "kaldi")) == Counts(0, 3, 0, 0)
    assert Counts.of(align(said, heard, "hresults")) == Counts(1, 0, 2, 2)
