"""Lasting names for whatever lipcue stores, so that code can move and users can add their own."""

import dataclasses
import importlib
from collections.abc import Callable
from typing import Any, NamedTuple

from lipcue.core import plugins
from lipcue.core.errors import LipcueError

# Where each of lipcue's own names is registered. A module is imported only once a file needs it.
BUILT_IN = {
    "annotation.reader": ["cue_reader"],
    "data.landmarks": ["untimed_files"],
    "data.streams": ["layout"],
    "features.audio": ["mfcc", "soundtrack_mfcc", "mfcc_settings"],
    "features.chain": ["chain"],
    "features.cue_front_end": ["cues"],
    "features.cues": ["cue_options", "cue_geometry"],
    "features.mouth": ["mouth", "mouth_options", "mouth_geometry"],
    "features.people": ["people"],
    "features.projection": ["projection", "affine"],
    "features.regions": ["regions", "region_options", "region_geometry", "region_tracking"],
    "features.resync": ["resync"],
    "features.selection": ["selection"],
    "hmm.decoder": ["decoding_graph"],
    "hmm.gmm": ["gmm_hmm"],
    "hmm.graph": ["graph"],
    "hmm.word_scores": ["word_scores"],
    "hmm.mixtures": ["mixtures"],
    "hmm.topology": ["topology", "tree"],
    "lang.chart": ["cue_chart"],
    "lang.lang": ["lang", "lang_options"],
    "lang.lexicon": ["lexicon"],
    "lang.ngram": ["ngrams"],
    "nnet.architecture": ["conv"],
    "nnet.mouth": ["mouth_network"],
    "nnet.options": ["mouth_network_options"],
    "nnet.sequence_scorer": ["sequence_ensemble"],
    "nnet.tandem": ["tandem", "tandem_windows"],
    "video.settings": ["landmark_tracking", "head_tracking", "background_tracking"],
    "visemes.hybrid": ["viseme_relabeller"],
    "visemes.network": ["viseme_network"],
    "visemes.options": ["viseme_network_options"],
}
_MODULE_OF = {name: f"lipcue.{module}" for module, names in BUILT_IN.items() for name in names}


class Registration(NamedTuple):
    name: str
    version: int
    kind: type[Any]


_by_name: dict[str, Registration] = {}
_by_kind: dict[type, Registration] = {}


def register[Kind: type](name: str, version: int = 1) -> Callable[[Kind], Kind]:
    """Names a dataclass, for stored files and for the command line.

    Raise `version` when the same fields would give another result. A file of an earlier version
    is then refused, unless the class has a classmethod `upgraded(fields, version)` that returns
    today's fields.
    """
    if not isinstance(name, str):
        raise LipcueError('give the class a name, as in @lipcue.register("my_network")')

    def add(kind: Kind) -> Kind:
        if "__dataclass_fields__" not in vars(kind):
            raise LipcueError(
                f"{kind.__name__} is no dataclass; put @dataclass(frozen=True) under @register"
            )
        owner = _by_name[name].kind.__module__ if name in _by_name else _MODULE_OF.get(name)
        if owner not in (None, kind.__module__):  # a notebook may define its own class again
            raise LipcueError(f"{kind.__module__} and {owner} both register {name}; rename one")
        _by_name[name] = _by_kind[kind] = Registration(name, version, kind)
        return kind

    return add


def registration_of(kind: type) -> Registration | None:
    return _by_kind.get(kind)


def find(name: str) -> Registration | None:
    """The name never says what is imported: that is lipcue's own code, or the user's plug-ins."""
    if name in _MODULE_OF:
        importlib.import_module(_MODULE_OF[name])
    elif name not in _by_name:
        plugins.load_chosen()
    return _by_name.get(name)


def find_part[Kind: type](name: str, base: Kind) -> Kind:
    """The front end, transform or network that a user has named."""
    found = find(name) or find(name.lower())
    if found is None or not issubclass(found.kind, base):
        plugins.load_chosen()
        known = ", ".join(n for n, each in sorted(_by_name.items()) if issubclass(each.kind, base))
        problem = f"no {base.__name__} is registered as {name}" + (
            f", only {known}" if known else ""
        )
        raise LipcueError(f"{problem}; {plugins.HOW_TO_LOAD}")
    kind: Kind = found.kind  # type: ignore[assignment]
    return kind


def stored_fields(value: Any) -> dict[str, Any]:
    return {f.name: getattr(value, f.name) for f in dataclasses.fields(value) if f.init}
