"""The inner loops of the search.

An active state of the graph has a slot of tokens, best first and with different histories; a score
of -inf ends it. Slots come in two halves, which take turns at holding this frame's states, with the
hubs that they lead to, and the next frame's.
"""

from typing import Any, NamedTuple, Self

import numpy as np

from lipcue.core.arrays import Bools, Floats, Ints
from lipcue.core.compiled import inner_kernel, kernel
from lipcue.hmm.graph import END, HUB
from lipcue.hmm.likelihoods import Scores, score_at
from lipcue.hmm.word_scores import AT_START, NgramTables, score_word

_ARC = np.dtype(
    [("target", "i4"), ("unit", "i4"), ("label", "i4"), ("score", "f4"), ("graph", "f4")]
)
_TOKEN = np.dtype(
    [
        ("score", "f8"),
        ("history", "i8"),  # of two tokens with the same, only the better is kept
        ("context", "i8"),  # what the n-grams remember
        ("graph", "f8"),
        ("link", "i4"),
        ("pending", "i4"),  # its newest label, which gets a link only if the token survives pruning
    ]
)
_LINK = np.dtype([("previous", "i4"), ("label", "i4"), ("frame", "i4")])
_CURSOR = np.dtype(
    [
        ("cutoff", "f8"),
        ("narrowing", "f8"),  # of the beam, for the next frame
        ("frame", "i8"),
        ("now", "i8"),  # the slots in use are `now` up to `now_stop`
        ("now_stop", "i8"),
        ("best_slot", "i8"),
        ("links_used", "i8"),
    ]
)
_NO_LINK = -1
_SLACK = 0.5
_HASH_FACTOR = 0x5851F42D4C957F2D
_FIRST_SLOTS, _FIRST_LINKS = 2**14, 2**16


class Pruning(NamedTuple):
    beam: float
    max_active: int
    keeps_rivals: bool  # paths with different labels, even where the n-grams no longer differ


class Beam(NamedTuple):
    """All that the search knows between two frames."""

    cursor: Any
    tokens: Any  # (slots, width)
    state_in: Ints  # for each slot
    slot_of: Ints  # for each state; it holds only if the slot agrees
    links: Any

    @classmethod
    def at_start(cls, states: int, width: int) -> Self:
        slots = 2 * min(states, _FIRST_SLOTS)
        tokens = np.empty((slots, width), _TOKEN)
        tokens[0, 1:2]["score"] = -np.inf
        tokens[0, 0] = (0, 0, AT_START, 0, _NO_LINK, 0)
        cursor = np.array([(-np.inf, 0, 0, 0, 1, 0, 0)], _CURSOR)
        places = np.zeros(slots, np.int32), np.zeros(states, np.int32)
        return cls(cursor, tokens, *places, np.empty(_FIRST_LINKS, _LINK))

    def with_room(self) -> Self:
        """For a frame that ran out of links or of slots."""
        cursor = self.cursor[0]
        active = slice(cursor["now"], cursor["now_stop"])
        if cursor["links_used"] == len(self.links):
            used = self.drop_dead_links()
            needed = 4 * used + self.tokens[active].size
            # A frame that is tried again must find more room than it had.
            grown = max(needed, len(self.links) + _FIRST_LINKS // 16)
            return self._replace(links=np.resize(self.links[: max(used, 1)], grown))
        count = active.stop - active.start
        tokens = np.empty((4 * len(self.tokens), self.tokens.shape[1]), _TOKEN)
        state_in = np.zeros(len(tokens), np.int32)
        tokens[:count], state_in[:count] = self.tokens[active], self.state_in[active]
        cursor["best_slot"] -= active.start
        cursor["now"], cursor["now_stop"] = 0, count
        return self._replace(tokens=tokens, state_in=state_in)

    def drop_dead_links(self) -> int:
        """Returns how many are left."""
        cursor = self.cursor[0]
        active = self.tokens[cursor["now"] : cursor["now_stop"]]
        used = cursor["links_used"] = _drop_dead_links(active, self.links)
        return used

    def best_tokens(self) -> Any:
        """Those of the best state."""
        *_, now, now_stop, best_slot, _ = self.cursor.item()
        tokens = self.tokens[best_slot]
        scores = [*tokens["score"].tolist(), -np.inf]
        return tokens[: scores.index(-np.inf) if now < now_stop else 0]

    def trace(self, token: Any) -> tuple[Ints, Ints]:
        """Its labels, and the frames at which they were met."""
        return _trace(self.links, token["link"], token["pending"], self.cursor[0]["frame"] - 1)


@kernel
def weigh_arcs(
    units: Ints,
    first: Ints,
    targets: Ints,
    weights: Floats,
    labels: Ints,
    transitions: Floats,
    penalty: float,
) -> Any:
    arcs = np.empty(len(targets), _ARC)
    for state, unit in enumerate(units):
        for index in range(first[state], first[state + 1]):
            arc, target = arcs[index], targets[index]
            arc["target"], arc["unit"], arc["label"] = target, units[target], labels[index]
            arc["graph"] = weights[index] - (penalty if labels[index] else 0)
            arc["score"] = arc["graph"] + (
                transitions[unit, int(target != state)] if unit >= 0 else 0
            )
    return arcs


@kernel
def advance(
    first: Ints,
    arcs: Any,
    ngrams: NgramTables | None,
    scores: Scores,
    scale: float,
    start: int,
    stop: int,
    pruning: Pruning,
    finishing: bool,
    beam: Beam,
) -> int:
    """Returns the frame that it had no room for, or `stop`.

    When `finishing`, a frame leads to the END and reads no score.
    """
    cursor, half = beam.cursor[0], len(beam.tokens) // 2
    queue, queued = np.empty(half + 1, np.int32), np.zeros(2 * half, np.bool_)
    for frame in range(start, stop):
        if cursor["now"] == cursor["now_stop"]:
            break
        if not _take_frame(
            first, arcs, ngrams, scores, scale, frame, pruning, finishing, beam, queue, queued
        ):
            return frame
        active = beam.tokens[cursor["now"] : cursor["now_stop"]]
        # Rivals in one state are not counted against each other, unless n-grams tell them apart.
        counted = active[:, :1] if ngrams is None else active[:, :]
        cursor["narrowing"] = 0
        if counted.size > pruning.max_active:
            last = _score_at_rank(counted, pruning.max_active)
            if ngrams is not None:  # as in Kaldi, the next frame lets few in only to drop them
                cursor["narrowing"] = max(last - cursor["cutoff"] - _SLACK, 0)
            cursor["cutoff"] = max(cursor["cutoff"], last)
    return stop


@kernel
def _score_at_rank(tokens: Any, rank: int) -> float:
    """Counting from 1. It is -inf if there are fewer."""
    costs, count = np.empty(tokens.size), 0
    for slot in range(len(tokens)):
        for own_rank in range(tokens.shape[1]):
            if tokens[slot, own_rank]["score"] == -np.inf:
                break
            costs[count], count = -tokens[slot, own_rank]["score"], count + 1
    return -_select(costs[:count], rank - 1) if count >= rank else -np.inf


@inner_kernel
def _select(values: Floats, place: int) -> float:
    """Hoare's quickselect. A kernel that calls np.partition imports SciPy whenever it loads."""
    low, high = 0, len(values) - 1
    while low < high:
        pivot, left, right = values[place], low, high
        while left <= right:
            while values[left] < pivot:
                left += 1
            while values[right] > pivot:
                right -= 1
            if left <= right:
                values[left], values[right] = values[right], values[left]
                left, right = left + 1, right - 1
        low, high = (left if right < place else low), (right if place < left else high)
    return float(values[place])


@inner_kernel
def _take_frame(
    first: Ints,
    arcs: Any,
    ngrams: NgramTables | None,
    scores: Scores,
    scale: float,
    frame: int,
    pruning: Pruning,
    finishing: bool,
    beam: Beam,
    queue: Ints,
    queued: Bools,
) -> bool:
    """False if it ran out of room. The frame can then be taken again."""
    cursor, tokens, state_in, slot_of, links = beam.cursor[0], *beam[1:]
    half, width = len(tokens) // 2, tokens.shape[1]
    now, now_stop, cutoff = cursor["now"], cursor["now_stop"], cursor["cutoff"]
    coming = coming_stop = half - now
    margin = pruning.beam - cursor["narrowing"]
    # The best goes first, so that the next frame's cutoff is tight from the start.
    best, best_slot = -np.inf, cursor["best_slot"]
    queue[0], head, tail = best_slot, 0, 1
    for slot in range(now, now_stop):
        if slot != best_slot and tokens[slot, 0]["score"] >= cutoff:
            queue[tail], tail = slot, tail + 1

    while head != tail:
        slot, head = queue[head], (head + 1 if head < half else 0)
        queued[slot], state, alive = False, state_in[slot], 0
        while alive < width and (finishing or tokens[slot, alive]["score"] >= cutoff):
            if tokens[slot, alive]["score"] == -np.inf:
                break
            if tokens[slot, alive]["pending"] and not _link(links, cursor, tokens[slot, alive]):
                return False
            alive += 1
        for index in range(np.uint32(first[state]), np.uint32(first[state + 1])):
            arc = arcs[index]
            unit, target, gain = arc["unit"], np.uint32(arc["target"]), np.float64(arc["score"])
            if unit != HUB and (unit == END) != finishing:
                continue
            if unit >= 0:
                gain += scale * score_at(scores, np.uint32(frame), np.uint32(unit))
            lowest = best - margin if unit != HUB else -np.inf if finishing else cutoff
            for rank in range(alive):
                token = tokens[slot, rank]
                score, context, word_score = token["score"] + gain, token["context"], 0.0
                if score < lowest:
                    break
                if ngrams is not None and (arc["label"] or unit == END):
                    word_score, context = score_word(ngrams, context, arc["label"])
                    score += word_score
                    if score < lowest:
                        continue
                place = slot_of[target]
                start, stop = (now, now_stop) if unit == HUB else (coming, coming_stop)
                if not (start <= place < stop and state_in[place] == target):
                    if stop - start == half:
                        return False
                    place = stop
                    slot_of[target], state_in[place] = place, target
                    tokens[place, 0]["score"] = -np.inf
                    now_stop, coming_stop = now_stop + (unit == HUB), coming_stop + (unit != HUB)
                history = token["history"] if pruning.keeps_rivals else context
                if pruning.keeps_rivals and arc["label"]:
                    history = (history + arc["label"]) * _HASH_FACTOR
                own_rank = _make_way(tokens, place, history, score)
                if own_rank < 0:
                    continue
                new = tokens[place, own_rank]
                new["score"], new["history"], new["context"] = score, history, context
                new["graph"] = token["graph"] + arc["graph"] + word_score
                new["link"], new["pending"] = token["link"], arc["label"]
                if unit != HUB and score > best:
                    best, best_slot = score, place
                elif unit == HUB and not queued[place]:
                    queued[place], queue[tail] = True, place
                    tail = tail + 1 if tail < half else 0

    cursor["now"], cursor["now_stop"] = coming, coming_stop if best > -np.inf else coming
    cursor["cutoff"], cursor["best_slot"] = best - pruning.beam, best_slot
    cursor["frame"] += 1
    return True


@inner_kernel
def _make_way(tokens: Any, slot: int, history: int, score: float) -> int:
    """Frees the rank in a slot at which a new token belongs. Returns -1 if it has none."""
    rank, last = 0, tokens.shape[1] - 1
    while rank < last and tokens[slot, rank]["score"] > -np.inf:
        if tokens[slot, rank]["history"] == history:
            break
        rank += 1
    if score <= tokens[slot, rank]["score"]:
        return -1
    if rank < last and tokens[slot, rank]["score"] == -np.inf:
        tokens[slot, rank + 1]["score"] = -np.inf
    while rank and tokens[slot, rank - 1]["score"] < score:
        tokens[slot, rank] = tokens[slot, rank - 1]
        rank -= 1
    return rank


@inner_kernel
def _link(links: Any, cursor: Any, token: Any) -> bool:
    index = cursor["links_used"]
    if index == len(links):
        return False
    link = links[index]
    link["previous"], link["label"] = token["link"], token["pending"]
    link["frame"] = cursor["frame"] - 1
    token["link"], token["pending"], cursor["links_used"] = index, 0, index + 1
    return True


@kernel
def _drop_dead_links(tokens: Any, links: Any) -> int:
    """Moves the links that some token leads to up to the front, and returns how many they are."""
    # Each of these has one more place at its end, for _NO_LINK.
    is_alive = np.zeros(len(links) + 1, np.bool_)
    moved = np.full(len(links) + 1, _NO_LINK, np.int32)
    held = np.zeros(tokens.shape, np.bool_)
    for slot, rank in np.ndindex(tokens.shape):
        is_token = tokens[slot, rank]["score"] > -np.inf
        held[slot, rank] = is_token and (not rank or held[slot, rank - 1])
        link = tokens[slot, rank]["link"] if held[slot, rank] else _NO_LINK
        while link != _NO_LINK and not is_alive[link]:
            is_alive[link], link = True, links[link]["previous"]
    used = 0
    for link in range(len(links)):
        if is_alive[link]:
            links[used], moved[link] = links[link], used
            links[used]["previous"] = moved[links[used]["previous"]]
            used += 1
    for slot, rank in np.ndindex(tokens.shape):
        if held[slot, rank]:
            tokens[slot, rank]["link"] = moved[tokens[slot, rank]["link"]]
    return used


@kernel
def _trace(links: Any, last: int, pending: int, frame: int) -> tuple[Ints, Ints]:
    length, index = 0, last
    while index != _NO_LINK:
        length, index = length + 1, links[index]["previous"]
    size = length + (pending != 0)
    labels, frames = np.full(size, pending, np.int32), np.full(size, frame, np.int32)
    for place in range(length - 1, -1, -1):
        link = links[last]
        labels[place], frames[place], last = link["label"], link["frame"], link["previous"]
    return labels, frames
