"""Cued Speech recognition and lipreading. `__init__.pyi` lists the API."""

__version__ = "0.2.0"


def __getattr__(name: str) -> object:
    """Every command imports this file, so a name is imported only when it is first used."""
    import importlib

    if name == "__all__":
        return sorted(_modules())
    if name not in _modules():
        raise AttributeError(f"module 'lipcue' has no attribute {name!r}")
    globals()[name] = getattr(importlib.import_module(_modules()[name]), name)
    return globals()[name]


def __dir__() -> list[str]:
    return sorted([*_modules(), "__version__"])


def _modules() -> dict[str, str]:
    """Where each name is defined. The stub says so once, for type checkers and for us."""
    with open(f"{__file__}i", encoding="utf-8") as stub:  # noqa: PTH123 (pathlib is slow to import)
        imports = [line.split() for line in stub if line.startswith("from ")]
    return {name: module for _, module, _, name, *_ in imports}
