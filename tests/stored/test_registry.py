import importlib
import json
import random
import sys
from dataclasses import dataclass, field, make_dataclass
from pathlib import Path

import numpy as np
import pytest
import safetensors.numpy

import lipcue
from lipcue import LipcueError, register
from lipcue.core import registry, storage


def define(name, fields, version=1, **methods):
    """Registers a class anew, as an edit to its plug-in would."""
    kind = make_dataclass("Part", fields, frozen=True, namespace=methods)
    kind.__module__ = __name__
    return register(name, version)(kind)


def holding(value, version=storage.FORMAT_VERSION):
    text = json.dumps({"version": version, "value": value}).encode()
    return safetensors.numpy.save({"description.json": np.frombuffer(text, np.uint8)})


def random_value(chance, depth=0):
    makers = [
        lambda: chance.choice([None, True, -3, 0.1, float("inf"), "é\n", b"\0a"]),
        lambda: np.arange(6, dtype=chance.choice(["f4", "f8", "i4", "u1"])).reshape(2, 3).T,
        lambda: tuple(random_value(chance, depth + 1) for _ in range(chance.randrange(3))),
        lambda: {chance.choice(["array", "name", 1, (1, "a")]): random_value(chance, depth + 1)},
        lambda: Box(random_value(chance, depth + 1)),
    ]
    return chance.choice(makers[: 5 if depth < 4 else 2])()


@register("test_box")
@dataclass(frozen=True)
class Box:
    content: object


@pytest.mark.parametrize("seed", range(5))
def test_whatever_can_be_saved_comes_back(seed):
    chance = random.Random(seed)
    for value in (random_value(chance) for _ in range(60)):
        assert repr(storage.from_bytes(storage.to_bytes(value), "")) == repr(value)


def test_the_index_of_built_in_names_is_true_and_whole():
    for module, names in registry.BUILT_IN.items():
        assert {registry.find(name).kind.__module__ for name in names} == {f"lipcue.{module}"}
    sources = Path(lipcue.__file__).parent.rglob("*.py")
    marks = sum(source.read_text("utf-8").count('\n@register("') for source in sources)
    assert marks == sum(map(len, registry.BUILT_IN.values()))


def test_a_stored_file_names_no_module(trained):
    for file in (trained / "exp/tri").rglob("*.safetensors"):
        assert '"class"' not in json.dumps(storage.description_of(file.read_bytes()))


@dataclass(frozen=True)
class Nameless:
    size: int = 1


@dataclass(frozen=True)
class Heir(Box):
    pass


@pytest.mark.parametrize(
    ("value", "message"),
    [
        (Nameless(), "Nameless .* no registered name"),
        (Box(Nameless()), "Nameless .* no registered name"),
        (Heir(1), "Heir .* no registered name"),
        (Box({1, 2}), "Box.content holds a set"),
        (Box(len), "Box.content holds a builtin_function"),
        (Box({"file": Path("a")}), "Box.content holds a PosixPath"),
        (Box(np.array(["a"])), "Box.content holds a ndarray"),
    ],
)
def test_what_could_not_be_loaded_is_not_saved(value, message):
    with pytest.raises(LipcueError, match=message):
        storage.to_bytes(value)


def test_a_part_that_would_come_back_changed_is_refused():
    def doubled(self):
        object.__setattr__(self, "size", 2 * self.size)

    with pytest.raises(LipcueError, match="come back changed"):
        lipcue.require_storable(define("test_doubling", ["size"], __post_init__=doubled)(1))


def test_a_new_option_with_a_default_leaves_chains_alike():
    old = lipcue.Chain.starting(define("test_growing", ["size"])(50))
    grown = define("test_growing", ["size", ("smooth", bool, field(default=False))])
    assert old.stored != lipcue.Chain.starting(grown(50.0)).stored
    assert old.same_as(lipcue.Chain.starting(grown(50.0)))
    assert not old.same_as(lipcue.Chain.starting(grown(50.0, smooth=True)))


def test_another_version_is_refused_unless_the_class_upgrades_it():
    first = storage.to_bytes(define("test_versions", ["seconds"])(2))
    second = storage.to_bytes(define("test_versions", ["ms"], version=2)(5))
    with pytest.raises(LipcueError, match="version 1 of test_versions"):
        storage.from_bytes(first, "model")
    upgraded = classmethod(lambda _, fields, version: {"ms": 1000 * fields["seconds"]})
    define("test_versions", ["ms"], version=2, upgraded=upgraded)
    assert storage.from_bytes(first, "model").ms == 2000
    define("test_versions", ["seconds"])
    with pytest.raises(LipcueError, match="version 2 of test_versions"):
        storage.from_bytes(second, "model")


def test_a_name_has_one_owner():
    with pytest.raises(LipcueError, match="both register resync"):
        define("resync", ["size"])


def test_a_later_format_is_refused():
    with pytest.raises(LipcueError, match="newer lipcue"):
        storage.from_bytes(holding(1, version=99), "model")


@pytest.mark.parametrize(
    "content",
    [
        holding({"name": "planted", "version": 1, "fields": {}}),
        holding({"name": "planted.Part", "version": 1, "fields": {}}),
        holding({"class": "data.ctm.Segment", "fields": {"label": "a", "start": 0, "end": 1}}),
        holding({"class": "planted.Part", "fields": {}}, version=1),
        holding({"path": "/etc"}),
    ],
    ids=["module", "dotted", "unregistered", "format 1", "path"],
)
def test_a_file_cannot_choose_what_is_imported_or_opened(content, tmp_path, monkeypatch):
    (tmp_path / "planted.py").write_text("")
    monkeypatch.syspath_prepend(tmp_path)
    importlib.invalidate_caches()
    with pytest.raises(LipcueError, match=r"plug-in that registers 'planted|damaged"):
        storage.from_bytes(content, "model")
    assert "planted" not in sys.modules
