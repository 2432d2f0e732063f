"""Work in threads shares out the cores."""

from threading import Barrier

import pytest

from lipcue.core.parallel import cores_per_item, thread_map


@pytest.mark.parametrize(("items", "share"), [(1, 4), (2, 2), (4, 1)])
def test_items_share_the_cores_while_they_are_worked_on(monkeypatch, items, share):
    monkeypatch.setenv("OMP_NUM_THREADS", "4")
    together = Barrier(items, timeout=60)

    def own_share(_item):
        together.wait()
        found = cores_per_item()
        together.wait()
        return found

    assert list(thread_map(own_share, range(items))) == [share] * items
    assert cores_per_item() == 4
