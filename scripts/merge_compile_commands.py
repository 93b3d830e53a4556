"""Merges compilation databases, keeping the first command for each C++ source of the project.

Usage: merge_compile_commands.py OUTPUT_FOLDER BUILD_FOLDER...

Prints the sources, one a line.
"""

import json
import re
import sys
from pathlib import Path

DATABASE = "compile_commands.json"
# Options for GCC's optimiser, which clang-tidy would refuse.
GCC_ONLY = re.compile(r" (-fno-tree-|--param=)\S+")


def main(output: Path, builds: list[Path]) -> None:
    commands: dict[Path, dict[str, str]] = {}
    for build in builds:
        for entry in json.loads((build / DATABASE).read_text()):
            source = Path(entry["file"]).resolve()
            # Generated and downloaded sources lie in the build folders and beside them.
            if source.suffix == ".cpp" and not source.is_relative_to(build.resolve().parent):
                entry["command"] = GCC_ONLY.sub("", entry["command"])
                commands.setdefault(source, entry)
    (output / DATABASE).write_text(json.dumps(list(commands.values())))
    for source in commands:
        print(source)


if __name__ == "__main__":
    main(Path(sys.argv[1]), [Path(folder) for folder in sys.argv[2:]])
