"""Finds the tool that the user named, runs it, and reports what went wrong."""

import ast
import difflib
import gc
import importlib
import io
import logging
import os
import signal
import sys
from collections.abc import Callable
from pathlib import Path
from types import ModuleType

from lipcue import __version__
from lipcue.cli._parser import parse
from lipcue.core.errors import DISK_FULL, LipcueError
from lipcue.core.urls import redact_url

log = logging.getLogger("lipcue")
_FIRST = ["transcribe", "live", "enrol", "annotate", "new", "report", "compare"]
_TASKS = [
    "data", "features", "training", "decoding", "results", "cues", "visemes", "exchange", "machine",
]  # fmt: skip


def dispatch(arguments: list[str]) -> int:
    tools = tool_files()
    if arguments == ["--version"]:
        print(f"lipcue {__version__}")
        return 0
    if not arguments or arguments[0] in ("-h", "--help"):
        sys.stdout.write(_overview(tools))
        return 0 if arguments else 2
    name = arguments[0].replace("_", "-")
    if name not in tools:
        guess = "".join(f" (try {match})" for match in difflib.get_close_matches(name, tools, 1))
        message = f"lipcue: no tool named {redact_url(name)}{guess}; see lipcue --help"
        print(message, file=sys.stderr)
        return 2
    return run_tool(f"lipcue {name}", lambda: load_tool(name), arguments)


def run_tool(name: str, load: Callable[[], ModuleType], arguments: list[str]) -> int:
    """The first argument is the tool as the user named it."""
    if isinstance(sys.stdout, io.TextIOWrapper):  # transcripts are UTF-8 in any locale
        sys.stdout.reconfigure(encoding="utf-8", errors="surrogateescape")
    console = logging.StreamHandler()
    console.setLevel(logging.INFO)
    console.setFormatter(logging.Formatter(name.replace("%", "%%") + ": %(message)s"))
    log.handlers, log.propagate = [console], False
    log.setLevel(logging.DEBUG)  # the details go to the logs of jobs
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    gc.set_threshold(100_000)  # imports make many objects and no garbage
    try:
        _run(name, load(), arguments)
        sys.stdout.flush()
    except BrokenPipeError:  # the reader, such as head, has seen enough
        _discard_output()
        return 141
    except OSError as error:
        is_full = error.errno in DISK_FULL
        place = error.filename or ("standard output" if is_full else None)
        remedy = "; make room there and run the same command again" if is_full else ""
        location = f"{redact_url(str(place))}: " if place else ""
        log.error("error: %s%s%s", location, error.strerror or error, remedy)
        if place == "standard output":
            _discard_output()
        return 1
    except MemoryError:
        log.error("error: out of memory; lower --nj, or give the job more")
        return 1
    except LipcueError as error:
        log.error("error: %s", error)
        return 1
    except KeyboardInterrupt:
        log.error("interrupted")
        return 130
    if "triton" not in sys.modules:  # it comes with torch, and reports frozen objects as leaks
        gc.freeze()  # or exiting would search them all once more
    return 0


def _discard_output() -> None:
    """Python would try to write the rest as it exits, and complain."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def tool_files() -> dict[str, Path]:
    files = Path(__file__).parent.glob("*/[!_]*.py")
    return {file.stem.replace("_", "-"): file for file in sorted(files)}


def load_tool(name: str) -> ModuleType:
    file = tool_files()[name]
    return importlib.import_module(f"lipcue.cli.{file.parent.name}.{file.stem}")


def _overview(tools: dict[str, Path]) -> str:
    def summary(file: Path) -> str:  # importing them all would take seconds
        return (ast.get_docstring(ast.parse(file.read_bytes())) or "").partition("\n")[0]

    sections = {"Start here": _FIRST}
    for task in _TASKS:
        own = [name for name, file in tools.items() if file.parent.name == task]
        title = summary(Path(__file__).parent / task / "__init__.py").removesuffix(".")
        sections[title] = [name for name in own if name not in _FIRST]
    lines = ["usage: lipcue TOOL [--help] ...", "", "Cued Speech recognition and lipreading."]
    for title, names in sections.items():
        lines += ["", f"{title}:", *(f"  {name:<21}{summary(tools[name])}" for name in names)]
    return "\n".join([*lines, ""])


def _run(name: str, tool: ModuleType, arguments: list[str]) -> None:
    if hasattr(tool, "run_unparsed"):
        tool.run_unparsed(arguments[1:])
        return
    call = parse(os.environ.pop("LIPCUE_STEP", name), tool, arguments[1:])
    if call.output is None:
        tool.run(**call.arguments)
        return
    from lipcue.jobs.code import module_files
    from lipcue.jobs.stage import Stage, Step

    for path in call.inputs:
        if not path.exists():
            raise LipcueError(f"{path} does not exist; check the path, or run the earlier stages")
    if device := call.runner.pop("device", None):
        os.environ["LIPCUE_DEVICE"] = device  # for this process and its jobs
    stage = Stage(call.output, **call.runner)

    def work() -> None:
        tool.run(stage=stage, **call.arguments)
        if tool.__name__ == "__main__":  # a recipe's own script, and what it imports from beside it
            script = Path(arguments[0]).absolute()
            beside = (file for file in module_files(sys.path[0]) if not file.startswith(sys.prefix))
            stage.depends_on(script, *map(Path, beside))

    if not stage.run(Step(name, call.settings, call.inputs, [str(Path.cwd()), *arguments]), work):
        log.info("%s is up to date", call.output)
