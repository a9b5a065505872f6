"""Runs clang-tidy on the files named after the build folder, several to a translation unit.

Nearly all of its time goes into the system's headers, which the files of one folder share. A unit in which
it finds anything is halved, down to single files, and only their verdict counts: two files may just have
private names that clash.
"""

import json
import os
import re
import shlex
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from pathlib import Path

FILES_IN_A_UNIT = 24
SETTINGS = Path(__file__).resolve().parent.parent / ".clang-tidy"
# Without carets, clang does not count aloud the warnings that it hid in system headers.
TIDY = ["clang-tidy-19", "--quiet", "--extra-arg=-fno-caret-diagnostics"]
PRIVATE_PART = re.compile(r"^namespace \{$(.*?)^\}  // namespace$", re.MULTILINE | re.DOTALL)
ALIAS = re.compile(r"^using (\w+) = (.*);$", re.MULTILINE)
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
    names: dict[str, str] = field(default_factory=dict)

    def clashes_with(self, names: dict[str, str]) -> bool:
        return any(self.names.get(name, meaning) != meaning for name, meaning in names.items())


def flags_of(command: str) -> list[str]:
    words = shlex.split(command)
    flags = [word for word in words[1 : words.index("-o")] if not word.startswith(("-O", "-W", "-f"))]
    # Without the precompiled headers, so that a file which lacks an include is found.
    return [flag for flag in flags if flag != "-include" and not flag.endswith("cmake_pch.hxx")]


def sources_of(compiled: Path) -> list[Path]:
    """The build, too, has units of several files."""
    if compiled.parent.name != "Unity":
        return [compiled]
    return [Path(name) for name in re.findall(r'#include "(.*)"', compiled.read_text())]


def is_whole_program(file: Path) -> bool:
    """One that adds nothing to another namespace, and so can be put into one of its own."""
    text = file.read_text()
    return "\nint main(" in text and not re.search(r"^(namespace \w|template <>)", text, re.MULTILINE)


def private_names(file: Path) -> dict[str, str]:
    """With what each means. Only an alias can mean the same in two files."""
    private = "".join(PRIVATE_PART.findall(file.read_text()))
    names = {name: str(file) for found in DECLARED.findall(private) for name in found if name}
    names |= {"main": str(file)} if "\nint main(" in file.read_text() else {}
    return {} if is_whole_program(file) else names | dict(ALIAS.findall(private))


def included(file: Path) -> str:
    if not is_whole_program(file):
        return f'#include "{file}"\n'
    headers = "".join(f"{line}  // NOLINT\n" for line in re.findall(r"(?m)^#include .*", file.read_text()))
    return f'{headers}namespace {file.stem}_program {{\n#include "{file}"\n}}\n'


def make_units(build: Path, files: list[Path]) -> list[Unit]:
    entries = json.loads((build / "compile_commands.json").read_text())
    flags = {
        file: flags_of(entry["command"]) for entry in entries for file in sources_of(Path(entry["file"]))
    }
    units: list[Unit] = []
    for file in files:
        names = private_names(file)
        for unit in units:
            is_alike = (unit.folder, unit.flags) == (file.parent, flags.get(file))
            if is_alike and len(unit.files) < FILES_IN_A_UNIT and not unit.clashes_with(names):
                break
        else:
            units.append(unit := Unit(file.parent, flags.get(file, [])))
        unit.files.append(file)
        unit.names |= names
    return units


def is_clean(unit: Unit, path: Path) -> bool:
    path.write_text("".join(map(included, unit.files)))
    command = [*TIDY, str(path), "--", *unit.flags, "-w"]
    return subprocess.run(command, capture_output=True, check=False).returncode == 0


def lint(build: Path, name: str, unit: Unit) -> bool:
    if len(unit.files) == 1:
        flags = ["--", *unit.flags, "-w"] if unit.flags else ["-p", str(build)]
        return subprocess.run([*TIDY, unit.files[0], *flags], check=False).returncode == 0
    if is_clean(unit, build / "tidy" / f"{name}.cpp"):
        return True
    middle = len(unit.files) // 2
    halves = {"a": unit.files[:middle], "b": unit.files[middle:]}
    verdicts = [lint(build, name + half, replace(unit, files=files)) for half, files in halves.items()]
    if all(verdicts):
        print(f"The files of {build}/tidy/{name}.cpp are clean, but could not be linted together.")
    return all(verdicts)


def main() -> int:
    build, *files = (Path(word).resolve() for word in sys.argv[1:])
    (build / "tidy").mkdir(exist_ok=True)
    # With --config-file it would check every name in the system's headers, for a third of its time.
    shutil.copy(SETTINGS, build / "tidy")
    units = sorted(make_units(build, files), key=lambda unit: -len(unit.files))
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        verdicts = list(
            pool.map(lambda numbered: lint(build, str(numbered[0]), numbered[1]), enumerate(units))
        )
    return 0 if all(verdicts) else 1


if __name__ == "__main__":
    sys.exit(main())
