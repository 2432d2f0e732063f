import itertools

import numpy as np
import pytest
import toys

from lipcue.data.streams import Layout
from lipcue.hmm.alignment import Alignment
from lipcue.hmm.mixtures import share_gaussians
from lipcue.hmm.topology import Topology
from lipcue.hmm.training import TriphoneOptions, tied_start
from lipcue.lang.lang import Lang

LANG = Lang.of_phones("apbmt")


def tree_for(weights):
    """One stream of `a` depends on a bilabial to its left, the other on t to its right."""
    random, data = np.random.default_rng(0), []
    for left, right in itertools.product("pbt", "pt"):
        phones = np.repeat([LANG.phone_ids[phone] for phone in (left, "a", right)], 3)
        frames = random.normal(size=(180, 2))
        frames[60:120] += (5 * (left != "t"), 5 * (right == "t"))
        data.append((frames, Alignment(phones, np.tile([0, 1, 2], 3), np.full(9, 20))))
    options = TriphoneOptions(deltas=0, stream_weights=weights)
    model = tied_start(data, Layout(("one", "other"), (1, 1), 0.02), LANG, 21, options)
    return lambda name: tuple(model.topology.table[tuple(LANG.phone_ids[p] for p in name)])


def test_the_tree_splits_on_what_the_weighted_streams_depend_on():
    units = tree_for({"one": 1, "other": 0.01})
    assert units("pap") == units("bat") != units("tap")
    units = tree_for({"one": 0.01, "other": 1})
    assert units("pap") == units("tap") != units("pat")


def test_every_context_has_units_even_if_never_seen():
    tree = toys.random_tree(np.random.default_rng(0))
    table = Topology(toys.LANG.phones, tree).table
    for index in np.ndindex(table.shape):
        assert table[index] == toys.walk(tree, *index)


@pytest.mark.parametrize("seed", range(5))
def test_splitting_keeps_each_mixtures_weight_and_mean(seed):
    random = np.random.default_rng(seed)
    before = toys.random_model(random).mixtures[0]
    counts = random.uniform(0, 300, len(before.sizes))
    sizes = share_gaussians(before.sizes, counts, 120, least_frames=20)
    after = before.split(sizes)
    assert 100 < len(after.weights) <= 120
    assert (after.sizes <= np.maximum(counts / 20, before.sizes)).all()
    np.testing.assert_allclose(after.per_unit(after.weights), 1)
    means = [m.per_unit(m.weights[:, None] * m.means) for m in (before, after)]
    np.testing.assert_allclose(*means, atol=1e-12)
