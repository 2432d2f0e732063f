import pytest
from toys import CHART, PHONES

from lipcue.core.files import read_json
from lipcue.data.datadir import DataDir
from lipcue.data.htk import read_parameters
from lipcue.data.tables import read_table
from lipcue.features.cues import CueOptions, cue_streams
from lipcue.lang.lang import Lang
from lipcue.simulate.cuer import Cuer, as_tracked, perform
from lipcue.system.leads import leads_of_one_cuer
from lipcue.system.model import Model


@pytest.mark.slow
@pytest.mark.parametrize(("position", "shape"), [(0, 300), (300, 0), (170, 90)])
def test_leads_are_recovered_within_20_ms_from_transcripts_alone(position, shape):
    cuer, sentences = Cuer(seed=position, position_lead=position, shape_lead=shape), []
    for number in range(40):
        performance = perform(cuer, number)
        features = cue_streams(as_tracked(performance, cuer, number), CueOptions())
        sentences.append((features, performance.text))
    leads = leads_of_one_cuer(sentences, Lang.of_phones(PHONES, CHART))
    assert (leads["position"].peak, leads["shape"].peak) == pytest.approx((position, shape), abs=20)
    assert all(lead.interval[0] <= lead.peak <= lead.interval[1] for lead in leads.values())


@pytest.mark.slow
def test_each_cuer_gets_their_own_leads_and_other_sets_the_same_shift(trained, lipcue, tmp_path):
    sizes = ("--train", 25, "--dev", 1, "--test", 1)
    lipcue("simulate-landmarks", "--seed", 2, "--position-lead", 240, *sizes, "two", cwd=tmp_path)
    lipcue("combine-data", trained / "corpus/train", "two/train", "both", cwd=tmp_path)
    lipcue("make-cue-feats", "both", "points", cwd=tmp_path)
    lipcue(
        "resync",
        "--shift",
        "auto",
        "--lang",
        trained / "data/lang",
        "points",
        "train",
        cwd=tmp_path,
    )
    lipcue("resync", "--shift", "train", trained / "data/dev_points", "dev", cwd=tmp_path)
    leads = read_json(tmp_path / "train/leads.json")
    assert [own["position"]["peak"] for own in leads.values()] == pytest.approx([140, 240], abs=20)
    lipcue(
        "train-mono",
        "--passes",
        4,
        "--gaussians",
        1,
        "train",
        trained / "data/lang",
        "mono",
        cwd=tmp_path,
    )
    lipcue("mkgraph", trained / "data/lang", "mono", "mono/graph", cwd=tmp_path)
    lipcue("decode", "mono/graph", "train", "mono/decode", cwd=tmp_path)
    files = read_table(tmp_path / "train/landmarks.scp").values()
    assert (
        lipcue("transcribe", tmp_path / "mono", *files).stdout
        == (tmp_path / "mono/decode/hyp.txt").read_text()
    )
    assert (tmp_path / "train/leads.png").stat().st_size
    assert (
        len({(tmp_path / name / "chain.1.safetensors").read_bytes() for name in ("train", "dev")})
        == 1
    )


@pytest.mark.slow
def test_adaptation_recovers_a_second_cuer(trained, lipcue, tmp_path):
    model, cuer = trained / "exp/tri", "--seed 2 --position-lead 260 --speed 1.1 --left-handed true"
    lipcue(
        "simulate-landmarks",
        *cuer.split(),
        "--train",
        12,
        "--dev",
        1,
        "--test",
        8,
        "two",
        cwd=tmp_path,
    )
    for name in ("train", "test"):
        lipcue("make-feats", model, f"two/{name}", name, cwd=tmp_path)
    lipcue("decode", "--model", model, model / "graph", "test", "before", cwd=tmp_path)
    lipcue("adapt", "train", trained / "data/lang", model, "adapted", cwd=tmp_path)
    lipcue("decode", "adapted/graph", "test", "adapted/decode", cwd=tmp_path)
    before, after = (
        read_json(tmp_path / name / "score.json")["acc"] for name in ("before", "adapted/decode")
    )
    assert after > max(before + 10, 60)
    assert read_json(tmp_path / "adapted/extra_leads.json")["position"] == pytest.approx(
        120, abs=40
    )
    printed = lipcue("transcribe", "adapted", "two/landmarks/cuer2-00013.csv", cwd=tmp_path).stdout
    assert printed == (tmp_path / "adapted/decode/hyp.txt").read_text().splitlines(keepends=True)[0]

    # Exported with its features, it gives them the further shift that it scores them with.
    lipcue("export-htk", "--data", "test", "adapted", "htk", cwd=tmp_path)
    data = DataDir(tmp_path / "test")
    key, adapted = data.utterances[0], Model.read(tmp_path / "adapted")
    shifted = adapted.adaptation.apply(data.features(key)).streams["position"]
    exported = read_parameters(tmp_path / f"htk/feats/{key}.htk").frames
    assert (exported[:, -8:-4] == shifted).all()
    assert "position=" in (tmp_path / "htk/resync_opts").read_text()
