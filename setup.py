"""Adds the recipe files to the wheel. pyproject.toml has everything else."""

import shutil
import sys
from pathlib import Path

from setuptools import setup
from setuptools.command.build_py import build_py

ROOT = Path(__file__).parent
sys.path.insert(0, str(ROOT / "src"))

from lipcue.jobs.scaffold import PACKAGED, recipe_sources  # noqa: E402


class BuildWithRecipe(build_py):
    def run(self) -> None:
        if self.editable_mode:  # `lipcue new` then reads the checkout
            return
        package = Path(self.build_lib, "lipcue")
        shutil.rmtree(package, ignore_errors=True)  # an earlier build's files may have gone since
        super().run()
        for name in recipe_sources(ROOT):
            (package / PACKAGED / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(ROOT / name, package / PACKAGED / name)


setup(cmdclass={"build_py": BuildWithRecipe})
