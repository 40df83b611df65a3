"""Batches of files, run by the package's `tinct` command, whose worker processes isolate each input."""

import json
import os
import subprocess
from collections.abc import Iterable, Iterator
from typing import Any

from ._errors import Error, InputError
from ._library import PROGRAM_PATH, PathLike, encode_text
from ._session import issue_warnings

USAGE_EXIT_STATUS = 2
REPEATABLE_OPTIONS = ("set", "style", "asset_dir", "plugin_dir")
# The options that would write text other than the JSON records to standard output.
RESERVED_OPTIONS = ("report", "preview", "help", "json")


def _format_option(name: str, value: object) -> Iterator[str]:
    option = "--" + name.replace("_", "-")
    if name in RESERVED_OPTIONS:
        raise InputError(f"the option {name} is not available from Python ({name}={value!r})")
    if value is True:
        yield option
    elif isinstance(value, str | os.PathLike):
        yield f"{option}={os.fspath(value)}"
    elif isinstance(value, Iterable) and name in REPEATABLE_OPTIONS:
        for element in value:
            yield from _format_option(name, element)
    elif isinstance(value, Iterable):
        yield f"{option}={('x' if name == 'size' else ',').join(map(str, value))}"
    elif value is not None and value is not False:
        yield f"{option}={value}"


def _run_batch(
    command: list[str], inputs: PathLike | Iterable[PathLike], options: dict[str, object]
) -> list[dict[str, Any]]:
    option_arguments = [argument for name, value in options.items() for argument in _format_option(name, value)]
    input_paths = [inputs] if isinstance(inputs, str | os.PathLike) else list(inputs)
    arguments = [encode_text(argument) for argument in (PROGRAM_PATH, *command, *option_arguments, "--", *input_paths)]
    process = subprocess.run(arguments, stdin=subprocess.DEVNULL, capture_output=True)
    records = sorted(map(json.loads, process.stdout.splitlines()), key=lambda record: str(record["input"]))
    has_failed_input = any(record["error"] for record in records)
    if process.returncode != 0 and (process.returncode != 1 or not has_failed_input):
        message = process.stderr.decode(errors="replace").strip() or f"tinct exited with status {process.returncode}"
        raise (InputError if process.returncode == USAGE_EXIT_STATUS else Error)(message)
    issue_warnings([message for record in records for message in (*record["warnings"], record["error"]) if message])
    return records


def render_files(inputs: PathLike | Iterable[PathLike], output: PathLike, **options: object) -> list[dict[str, Any]]:
    """Runs `tinct render` on `inputs`, and returns the `--report` record of each input, sorted by input.

    `output` is the path pattern of `-o`, and `options` are the command's long options. A failed input is a warning,
    and its record has the message in "error".
    """
    return _run_batch(["render", "--quiet", "--report=-"], inputs, {"output": output, **options})


def describe_files(inputs: PathLike | Iterable[PathLike], **options: object) -> list[dict[str, Any]]:
    """Runs `tinct info` on `inputs`, and returns their JSON records. `options` and errors are as in `render_files`."""
    return _run_batch(["info", "--json"], inputs, options)
