"""Copies a build's compile_commands.json with one command per file, for the widest instruction set."""

import json
import sys
from pathlib import Path


def main(build_directory: Path, output_directory: Path) -> None:
    commands = json.loads((build_directory / "compile_commands.json").read_text())
    commands.sort(key=lambda command: command["command"].count(" -m"))
    output_directory.mkdir(exist_ok=True)
    command_by_file = {command["file"]: command for command in commands}
    (output_directory / "compile_commands.json").write_text(json.dumps(list(command_by_file.values())))


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
