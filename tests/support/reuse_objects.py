"""A compiler launcher with which pip's builds do not repeat what the tests' build has compiled.

    reuse_objects.py FINISHED_BUILD COMPILER ARGUMENT...

It copies the finished build's object if that had the same flags, and each of the project's files
that went into it is unchanged since, and has the same bytes here. Otherwise it runs the compiler.
"""

import filecmp
import json
import os
import shlex
import shutil
import subprocess
import sys
from pathlib import Path


class Tree:
    """A build folder and its source."""

    def __init__(self, build: Path) -> None:
        self.build = str(build)
        cache = (build / "CMakeCache.txt").read_text()
        self.source = cache.partition("\nCMAKE_HOME_DIRECTORY:INTERNAL=")[2].partition("\n")[0]

    def moved(self, text: str, other: "Tree") -> str:
        """The text, with this tree's paths turned into the other's."""
        parts = text.split(self.build)  # first, as it may lie inside the source
        return other.build.join(part.replace(self.source, other.source) for part in parts)


def flags(command: list[str]) -> list[str]:
    """The words that decide what an object holds. A precompiled header does not."""
    kinds = ("-D", "-U", "-I", "-O", "-f", "-g", "-m", "-std")
    kept = [word for word in command if word.startswith(kinds) and "/precompiled" not in word]
    return [os.path.realpath(command[0]), *kept]


def reusable(finished: Tree, here: Tree, name: str, command: list[str]) -> bool:
    if not Path(finished.build, "build.ninja").exists():
        return False
    entries = json.loads(Path(finished.build, "compile_commands.json").read_text())
    earlier = [entry["command"] for entry in entries if f" -o {name} " in entry["command"]]
    if not earlier or flags(shlex.split(finished.moved(earlier[0], here))) != flags(command):
        return False
    # A path in a macro names a file to embed, which is in no list of dependencies.
    if any(here.source in word or here.build in word for word in command if word[:2] == "-D"):
        return False

    ask = ["ninja", "-C", finished.build, "-t", "deps", name]
    heading, *files = subprocess.check_output(ask, text=True).strip().split("\n    ")
    if not heading.endswith("(VALID)"):
        return False
    built = Path(finished.build, name).stat().st_mtime
    for file in files:
        ours = finished.moved(file, here)
        if os.stat(file).st_mtime > built or not os.path.exists(ours):
            return False
        if ours != file and not filecmp.cmp(file, ours, shallow=False):
            return False
    return True


def main(build: str, *words: str) -> None:
    command = list(words)
    name = command[command.index("-o") + 1]
    # CMake's trial compilations have no tree of their own.
    if Path("compile_commands.json").exists() and reusable(
        Tree(Path(build)), Tree(Path.cwd()), name, command
    ):
        shutil.copyfile(Path(build, name), name)
    else:
        os.execvp(command[0], command)


if __name__ == "__main__":
    main(*sys.argv[1:])
