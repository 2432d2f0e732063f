"""The files of a new recipe. setup.py also imports this module, to put them in the wheel."""

import shlex
import shutil
import sysconfig
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Literal

from lipcue.core.errors import LipcueError, fault, raise_faults

PACKAGED = "recipe"  # the folder of the installed package that stands in for the repository
Kind = Literal["cued-speech", "lipreading"]
_TEMPLATES = {"cued-speech": Path("egs/template"), "lipreading": Path("egs/lipreading")}
_SHARED = ("steps/*.sh", "utils/*.sh", "cmd.sh", "path.sh", "conf/slurm.conf")
_OWN = ("run.sh", "conf/*.conf", "local/*.*")


def recipe_sources(root: Path, templates: Iterable[Path] = _TEMPLATES.values()) -> Iterator[Path]:
    """What recipes are made from, relative to the repository."""
    for pattern in (*_SHARED, *(f"{each}/{name}" for each in templates for name in _OWN)):
        yield from (file.relative_to(root) for file in sorted(root.glob(pattern)))


def write_recipe(directory: Path, kind: Kind) -> None:
    package = Path(__file__).parents[1]
    root = package / PACKAGED if (package / PACKAGED).is_dir() else package.parents[1]
    template = _TEMPLATES[kind]
    texts = {
        _in_recipe(name, template): (root / name).read_text("utf-8")
        for name in recipe_sources(root, [template])
    }
    first, _, rest = texts[Path("path.sh")].partition("\n")
    choice = f"[[ -n ${{LIPCUE_ENV:-}} ]] || LIPCUE_ENV={shlex.quote(str(_environment()))}"
    texts[Path("path.sh")] = "\n".join([first, choice, rest])

    ours = sorted({name.parts[0] for name in texts})
    taken = [path for name in ours if (path := directory / name).exists() or path.is_symlink()]
    raise_faults([fault(path, None, "already exists", "name a new directory") for path in taken])
    for name, text in texts.items():
        (directory / name).parent.mkdir(parents=True, exist_ok=True)
        is_program = text.startswith("#!")
        (directory / name).touch(0o777 if is_program else 0o666, exist_ok=False)
        (directory / name).write_text(text, "utf-8")


def _in_recipe(source: Path, template: Path) -> Path:
    return source.relative_to(template) if source.is_relative_to(template) else source


def _environment() -> Path:
    """The folder whose bin/ holds this installation's command."""
    for scheme in (sysconfig.get_default_scheme(), sysconfig.get_preferred_scheme("user")):
        if command := shutil.which("lipcue", path=sysconfig.get_path("scripts", scheme)):
            return Path(command).parents[1]
    raise LipcueError("this Python has no lipcue command for a recipe to use; install it with pip")
