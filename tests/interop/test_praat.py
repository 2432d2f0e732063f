import numpy as np
import pytest

from lipcue.data.ctm import Segment, read_ctm
from lipcue.data.textgrid import read_textgrid
from lipcue.features.chain import Chain
from lipcue.features.resync import Resync
from lipcue.interop.praat import cue_tiers, leads_in
from lipcue.lang.chart import CueChart


def test_a_consonant_and_its_vowel_share_one_cue_which_comes_early():
    phones = [Segment(label, n, n + 1) for n, label in enumerate(["sil", "b", "i", "a", "s", "t"])]
    tiers = cue_tiers(phones, CueChart.read(), {"shape": 250, "position": 500})
    spans = [(1, 3), (3, 4), (4, 5), (5, 6)]
    for name, labels, lead in [
        ("hand shapes", "4 5 3 5", 0.25),
        ("hand positions", "mouth side side side", 0.5),
    ]:
        cues = zip(labels.split(), spans, strict=True)
        assert tiers[name] == [Segment(cue, start - lead, end - lead) for cue, (start, end) in cues]


def test_leads_are_the_cuers_own_and_add_up_along_the_chain():
    first = Resync({"shape": 60.0}, {"ann": {"shape": 100.0}})
    chain = Chain.starting(first).then(Resync({"shape": 5.0, "position": 20.0}))
    assert leads_in(chain, "ann") == {"shape": 105, "position": 20}
    assert leads_in(chain, "bob") == {"shape": 65, "position": 20}


def test_textgrids_undo_the_shifts_of_the_data(lipcue, work):
    lipcue("make-textgrids", "data/train_resync", "data/lang", "exp/mono_ali", "out", cwd=work)
    aligned = read_ctm(work / "exp/mono_ali/phones.ctm")
    assert len(list(work.glob("out/*.TextGrid"))) == len(aligned)
    for key, phones in list(aligned.items())[:5]:
        tiers = read_textgrid(work / f"out/{key}.TextGrid")
        assert list(tiers) == ["phones", "words", "hand shapes", "hand positions"]
        assert tiers["phones"] == phones
        last = tiers["words"][-1].end
        ends = [tiers[name][-1].end for name in ("hand shapes", "hand positions")]
        assert np.subtract(last, ends) == pytest.approx([0.06, 0.14])


def test_without_known_leads_the_hand_is_left_out(lipcue, work):
    done = lipcue("make-textgrids", "data/train", "data/lang", "exp/mono_ali", "out", cwd=work)
    assert "--shift" in done.stderr
    assert list(read_textgrid(next(work.glob("out/*.TextGrid")))) == ["phones", "words"]
