"""Runs clang-tidy on the files named after the build folder, several to a translation unit.

Nearly all of its time goes into the system's headers, which the files of one folder share. A unit in which
it finds anything is linted again file by file, and only that verdict counts: two files may just have private
names that clash.
"""

import json
import os
import re
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path

FILES_IN_A_UNIT = 24
SETTINGS = Path(__file__).resolve().parent.parent / ".clang-tidy"
# Without carets, clang does not count aloud the warnings that it hid in system headers.
TIDY = ["clang-tidy-19", "--quiet", "--extra-arg=-fno-caret-diagnostics"]
PRIVATE_PART = re.compile(r"^namespace \{$(.*?)^\}  // namespace$", re.MULTILINE | re.DOTALL)
DECLARED = re.compile(
    r"^(?:(?:class|struct|enum class) (\w+)"
    r"|(?!TEST|INSTANTIATE|using namespace)[\w\[][^(={;\n]*?(\w+)(?: =|[({]))",
    re.MULTILINE,
)


@dataclass
class Unit:
    folder: Path
    flags: list[str]
    files: list[Path] = field(default_factory=list)
    names: set[str] = field(default_factory=set)


def flags_of(command: str) -> list[str]:
    words = shlex.split(command)
    return [word for word in words[1 : words.index("-o")] if not word.startswith(("-O", "-W", "-f"))]


def private_names(file: Path) -> set[str]:
    parts = PRIVATE_PART.findall(file.read_text())
    names = {name for part in parts for found in DECLARED.findall(part) for name in found if name}
    return names | ({"main"} if "\nint main(" in file.read_text() else set())


def make_units(build: Path, files: list[Path]) -> list[Unit]:
    entries = json.loads((build / "compile_commands.json").read_text())
    flags = {Path(entry["file"]): flags_of(entry["command"]) for entry in entries}
    units: list[Unit] = []
    for file in files:
        names = private_names(file)
        for unit in units:
            is_alike = (unit.folder, unit.flags) == (file.parent, flags.get(file))
            if is_alike and len(unit.files) < FILES_IN_A_UNIT and not unit.names & names:
                break
        else:
            units.append(unit := Unit(file.parent, flags.get(file, [])))
        unit.files.append(file)
        unit.names |= names
    return units


def is_clean(unit: Unit, path: Path) -> bool:
    path.write_text("".join(f'#include "{file}"\n' for file in unit.files))
    command = [*TIDY, f"--config-file={SETTINGS}", str(path), "--", *unit.flags, "-w"]
    return subprocess.run(command, capture_output=True, check=False).returncode == 0


def lint(build: Path, number: int, unit: Unit) -> bool:
    if len(unit.files) > 1 and is_clean(unit, build / "tidy" / f"{number}.cpp"):
        return True
    statuses = [subprocess.run([*TIDY, "-p", build, file], check=False).returncode for file in unit.files]
    if len(unit.files) > 1 and not any(statuses):
        print(f"The files of {build}/tidy/{number}.cpp are clean, but could not be linted together.")
    return not any(statuses)


def main() -> int:
    build, *files = (Path(word).resolve() for word in sys.argv[1:])
    (build / "tidy").mkdir(exist_ok=True)
    units = sorted(make_units(build, files), key=lambda unit: -len(unit.files))
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        verdicts = list(pool.map(lambda numbered: lint(build, *numbered), enumerate(units)))
    return 0 if all(verdicts) else 1


if __name__ == "__main__":
    sys.exit(main())
