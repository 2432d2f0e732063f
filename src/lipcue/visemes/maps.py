"""Finds visemes with self-organising maps of each phone's lip movement."""

import math
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from minisom import MiniSom
from scipy.cluster.hierarchy import cut_tree, linkage
from scipy.ndimage import gaussian_filter

from lipcue.core.arrays import Floats
from lipcue.core.errors import LipcueError
from lipcue.data.ctm import Segment
from lipcue.data.streams import Features, in_frames
from lipcue.features.timing import interpolate, with_deltas
from lipcue.lang.lang import Lang
from lipcue.lang.phonetics import phonetic_classes
from lipcue.visemes.options import VisemeOptions

_STEPS_PER_UNIT = 100
_DERIVATIVE_SPAN = 40  # milliseconds; a change over this long counts as much as a value
_ANCHOR_STEP = 0.01  # seconds
_BLUR = 1.0  # units of the map, so that one which nothing hit takes its neighbours' label


@dataclass(frozen=True)
class PhoneMap:
    name: str
    phones: tuple[str, ...]
    codebook: Floats  # (side, side, features of a segment)
    hits: Floats  # (phones, side, side): the share of each phone's segments at each unit

    @property
    def prototypes(self) -> Floats:
        """Each phone as the map has it: the mean of the units that it hits."""
        return np.asarray(np.tensordot(self.hits, self.codebook, 2))

    def described(self, visemes: Mapping[str, str]) -> dict[str, Any]:
        """Each unit's commonest phone and its viseme, and the unit where each phone is densest."""
        density = gaussian_filter(self.hits, (0, _BLUR, _BLUR))
        labels = np.array(self.phones)[density.argmax(axis=0)].tolist()
        peaks = [np.unravel_index(own.argmax(), own.shape)[::-1] for own in density]
        return {
            "name": self.name,
            "labels": labels,
            "classes": [[visemes[phone] for phone in row] for row in labels],
            "places": dict(zip(self.phones, np.array(peaks).tolist(), strict=True)),
        }


def phone_maps(
    utterances: Iterable[tuple[Features, Sequence[Segment]]], lang: Lang, options: VisemeOptions
) -> list[PhoneMap]:
    """One map of the consonants and one of the vowels that occur in the utterances."""
    vowels = phonetic_classes(lang.ipa)["vowel"]
    segments = phone_segments(utterances, vowels, options)
    seen = [phone for phone in lang.phones[1:] if phone in segments]
    groups = {
        "consonants": {phone: segments[phone] for phone in seen if phone not in vowels},
        "vowels": {phone: segments[phone] for phone in seen if phone in vowels},
    }
    return [_train_map(name, group, options) for name, group in groups.items() if group]


def phone_segments(
    utterances: Iterable[tuple[Features, Sequence[Segment]]],
    vowels: Collection[str],
    options: VisemeOptions,
) -> dict[str, Floats]:
    """For each phone, (segments, frames, orders of derivative, features)."""
    segments, orders = defaultdict(list), np.arange(options.deltas + 1)[:, None]
    for features, phones in utterances:
        frames = max(1, round(in_frames(options.segment, features.frame_shift)))
        around = (np.arange(frames) - (frames - 1) / 2) * features.frame_shift
        observed = with_deltas(features.matrix(), options.deltas)
        observed = observed.reshape(len(features), len(orders), -1)
        observed *= in_frames(_DERIVATIVE_SPAN, features.frame_shift) ** orders
        for phone in phones:
            centre = (phone.start + phone.end) / 2
            if options.anchor == "extreme":
                inside = np.arange(phone.start, phone.end + _ANCHOR_STEP / 2, _ANCHOR_STEP)
                height = np.interp(inside, features.times, observed[:, 0, 0])
                centre = inside[height.argmax() if phone.label in vowels else height.argmin()]
            segment = interpolate(features.times, observed, centre + around)
            segments[phone.label].append(segment)
            if options.reversals:
                segments[phone.label].append(segment[::-1] * (-1) ** orders)
    return {phone: np.stack(found) for phone, found in segments.items()}


def _train_map(name: str, segments: Mapping[str, Floats], options: VisemeOptions) -> PhoneMap:
    """Every phone is shown equally often, so that common ones do not take the whole map."""
    deviation = np.concatenate(list(segments.values()))[:, :, 0].std(axis=(0, 1)) + 1e-12
    vectors = [(own / deviation).reshape(len(own), -1) for own in segments.values()]
    random, side = np.random.default_rng(options.seed), options.side
    each = math.ceil(_STEPS_PER_UNIT * side**2 / len(vectors))
    shown = random.permutation(np.concatenate([random.choice(own, each) for own in vectors]))
    som = MiniSom(
        side,
        side,
        shown.shape[1],
        sigma=max(side / 3, 1),
        decay_function="linear_decay_to_zero",
        sigma_decay_function="linear_decay_to_one",
        random_seed=options.seed,
    )
    som.random_weights_init(shown)
    som.train(shown, len(shown))
    hits = np.stack([som.activation_response(own) / len(own) for own in vectors])
    return PhoneMap(name, tuple(segments), som.get_weights(), hits)


def cluster(maps: Sequence[PhoneMap], classes: int) -> dict[str, str]:
    """Joins the phones that lie on like parts of a map, by Ward's rule, until `classes` are left.

    Each join is the cheapest on any map, so the data share the classes out between the maps.
    """
    phones = sum(len(each.phones) for each in maps)
    if not len(maps) <= classes <= phones:
        raise LipcueError(f"{phones} phones were aligned; give --classes {len(maps)} to {phones}")
    trees = [
        linkage(each.prototypes, "ward") if len(each.phones) > 1 else np.zeros((0, 4))
        for each in maps
    ]
    joins = sorted((cost, index) for index, tree in enumerate(trees) for cost in tree[:, 2])
    made = np.bincount([index for _, index in joins[: phones - classes]], minlength=len(maps))
    visemes = {}
    for each, tree, count in zip(maps, trees, made, strict=True):
        size = len(each.phones)
        numbers = cut_tree(tree, size - count)[:, 0] if count else range(size)
        for number, phone in sorted(zip(numbers, each.phones, strict=True)):
            visemes[phone] = f"{each.name[0].upper()}{number + 1}"
    return visemes
