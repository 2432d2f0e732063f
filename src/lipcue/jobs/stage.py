"""A stage: directories in, one directory out, whole or not at all."""

import json
import logging
import os
import shutil
import tempfile
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from lipcue.core import plugins, storage
from lipcue.core.errors import LipcueError, fault, raise_faults
from lipcue.core.files import read_json, write_bytes, write_json
from lipcue.core.parallel import cores
from lipcue.jobs import code, ownership
from lipcue.jobs.array import LOCAL_RUNNER, JobArray, is_local
from lipcue.jobs.audit import Audit
from lipcue.jobs.inputs import file_in, is_unchanged, stamps_of, with_digest
from lipcue.jobs.record import RECORD, STATE, Files, Record, is_within, stamp_of
from lipcue.jobs.rerun import confirm, current_record, recipe_context
from lipcue.jobs.workers import Workers

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Step:
    """One call of a tool."""

    tool: str
    settings: Mapping[str, object]  # all that decides the result, beside the inputs' contents
    inputs: Sequence[Path]
    command: Sequence[str] = ()  # the current directory, then the arguments


class Stage(Workers):
    """Write into `work`. Its files move to `output` when the stage has ended well.

    `work` and `scratch` survive a kill for as long as the settings, inputs and code stay the same.
    """

    def __init__(self, output: Path, nj: int | None = None, cmd: str = LOCAL_RUNNER) -> None:
        self.output = output.absolute()
        self.nj, self.cmd = nj or cores(), cmd
        self._attempt = self.output / STATE / "attempt"
        self.work, self.scratch = self._attempt / "work", self._attempt / "scratch"
        self._record = Record(str(self.output))
        self._plan: dict[str, Any] = {}
        self._imported: set[str] = set()

    @property
    def local(self) -> bool:
        return is_local(self.cmd)

    def run(self, step: Step, work: Callable[[], object]) -> bool:
        """Does the work and publishes it, unless the output is current. Says whether it ran."""
        settings = json.loads(json.dumps(step.settings, default=str))
        self._record.tool, self._record.settings = step.tool, settings
        # What comes through a pipe may differ each time.
        is_piped = any(not (path.is_file() or path.is_dir()) for path in step.inputs)
        self._record.command = [] if is_piped else list(step.command)
        self._require_ours()
        self.depends_on(*step.inputs)
        self._ran_plugins(*plugins.source_files())
        with ownership.locked_output(self.output):
            self._require_ours()  # again, since the lock's last holder may have been another tool
            same = current_record(str(self.output), lambda record: record.settings == settings)
            if is_piped or not (same and same.inputs.keys() >= self._record.inputs.keys()):
                self._attempt_and_publish(work)
                return True
        confirm(same, self._record.command)
        return False

    def depends_on(self, *paths: Path) -> None:
        """Adds inputs that the command line does not name. They need not exist."""
        for path in sorted({str(path.absolute()) for path in paths} - self._record.inputs.keys()):
            ownership.require_apart(self.output, [path])
            files = stamps_of(path)
            ownership.require_apart(self.output, filter(os.path.isabs, files))
            self._record.inputs[path] = files

    def found_current(self, result: Path, is_current: bool) -> None:
        """Notes its verdict on another step's file, so that it runs again when that changes."""
        self._record.verdicts[str(result.absolute())] = is_current

    def includes(self, results: Sequence[Path]) -> None:
        """Takes on the inputs and code of the steps that its jobs ran inside its output."""
        inside, audit = str(self.output), Audit()
        steps = {s.directory: s for file in results for s in audit.steps_behind(str(file))}
        for step in steps.values():
            if is_within(step.directory, inside):
                self._imported.update(step.code, step.libraries)
                self.depends_on(*(Path(p) for p in step.inputs if not is_within(p, inside)))

    def jobs[Result](
        self,
        name: str,
        count: int,
        function: Callable[..., Result],
        /,
        resources: Sequence[str] = (),
        **arguments: object,
    ) -> Iterator[Result]:
        """Only the jobs that have not yet finished are run."""
        self._note_plan()
        function_name = storage.name_in_package(function)
        array = JobArray(function_name, arguments, count, self.work, self.scratch / name)
        array.run_missing(self.cmd, resources, self.output / "log" / name)
        for number in range(1, count + 1):
            used = read_json(array.code_of(number))
            self._imported.update(used["lipcue"])
            self._ran_plugins(*map(Path, used["plugins"]))
        return (storage.load(array.result(n), temporary=True) for n in range(1, count + 1))

    def _ran_plugins(self, *files: Path) -> None:
        self.depends_on(*files)
        if files:
            self._record.plugins = plugins.chosen()

    def _require_ours(self) -> None:
        ownership.require_no_links(self.output, ())
        ownership.require_ours(self.output, self._record.tool, self._earlier_plan().get("tool", ""))

    def _note_plan(self) -> None:
        write_json(self._attempt / RECORD, self._plan | {"inputs": self._record.inputs})

    def _earlier_plan(self) -> dict[str, Any]:
        plan = self._attempt / RECORD
        with suppress(LipcueError, OSError, TypeError, ValueError):
            if plan.is_file():
                return dict(read_json(plan))
        return {}

    def _attempt_and_publish(self, work: Callable[[], object]) -> None:
        package = {name: stamp_of(f"{code.PACKAGE}/{name}") for name in code.package_files()}
        record, earlier = self._record, self._earlier_plan()
        self._plan = {"tool": record.tool, "settings": record.settings, "nj": self.nj}
        self._plan["code"] = package
        # Stamps cannot be copied or foreseen, so only this machine's own attempt is taken up.
        if (
            all(earlier.get(name) == value for name, value in self._plan.items())
            and all(stamps_of(path) == files for path, files in earlier["inputs"].items())
            and earlier["inputs"].keys() >= record.inputs.keys()
        ):
            log.info("resuming %s", self.output)
        elif self._attempt.exists():
            shutil.rmtree(self._attempt)
        try:
            self.work.mkdir(parents=True, exist_ok=True)
            self.scratch.mkdir(exist_ok=True)
            self._note_plan()
            work()
            self._complete_record(package)
            self._publish()
        except OSError as error:
            if error.errno and not error.filename:  # a full disk names no file
                raise OSError(error.errno, error.strerror, str(self.output)) from None
            raise

    def _complete_record(self, package: Files) -> None:
        self._ran_plugins(*plugins.source_files())
        record, modules = self._record, self._imported.union(code.imported())
        record.run, record.recipe_stage = recipe_context()
        record.libraries = code.versions(modules)
        used = code.files_behind(modules, list(package))
        record.code = _with_digests(code.PACKAGE, {name: package[name] for name in used})
        record.inputs = {path: _with_digests(path, files) for path, files in record.inputs.items()}

    def _publish(self) -> None:
        names = (path.relative_to(self.work) for path in self.work.rglob("*") if not path.is_dir())
        made = sorted(str(name) for name in names if "/." not in f"/{name}")
        earlier = Record.read(str(self.output))
        ours = earlier.outputs if earlier else {}
        ownership.require_no_links(self.output, made)
        problem, remedy = "this stage did not write it", "move it away or name another output"
        taken = [name for name in made if name not in ours and os.path.lexists(self.output / name)]
        raise_faults([fault(self.output / name, None, problem, remedy) for name in taken])
        self._keep_edited(ours)
        self._write_record({name: [] for name in [*ours, *made]}, finished=False)
        (self._attempt / RECORD).unlink()
        for name in ours:  # all go first, so that a kill never leaves old files among new ones
            (self.output / name).unlink(missing_ok=True)
        for folder in sorted({p for name in ours for p in Path(name).parents[:-1]}, reverse=True):
            with suppress(OSError):  # it is not empty
                (self.output / folder).rmdir()
        for name in made:
            (self.output / name).parent.mkdir(parents=True, exist_ok=True)
            (self.work / name).replace(self.output / name)
        shutil.rmtree(self._attempt)
        stamps = {name: stamp_of(str(self.output / name)) for name in made}
        self._write_record(_with_digests(str(self.output), stamps), finished=True)

    def _keep_edited(self, ours: Files) -> None:
        edited = [
            name
            for name, state in ours.items()
            if state
            and os.path.lexists(file := self.output / name)
            and (file.is_symlink() or not is_unchanged(str(file), state))
        ]
        if edited:
            (self.output / ownership.BACKUP).mkdir(exist_ok=True)
            backup = Path(tempfile.mkdtemp(prefix="", dir=self.output / ownership.BACKUP))
            for name in edited:
                (backup / name).parent.mkdir(parents=True, exist_ok=True)
                (self.output / name).replace(backup / name)
            log.warning("%s changed since this stage wrote it: kept in %s", edited[0], backup)

    def _write_record(self, outputs: Files, *, finished: bool) -> None:
        self._record.outputs, self._record.finished = outputs, finished
        write_bytes(self.output / STATE / RECORD, self._record.as_json())


def _with_digests(top: str, stamps: Files) -> Files:
    return {name: with_digest(file_in(top, name), stamp) for name, stamp in stamps.items()}
