"""The manual's examples in C++. COMPILER has the command and its flags, and LIBRARIES what it links to."""

import os
import shlex
import subprocess
from pathlib import Path

from manual import ROOT, examples
from support import ProgramTest

CONTEXTS = Path(__file__).parent / "contexts"


def whole_program(example):
    """It ends with the comment that examples/check compares its output with."""
    if "int main(" not in example.text:
        context = (CONTEXTS / f"{example.page.stem}-{example.anchor}.cpp.in").read_text()
        assert "@EXAMPLE@" in context
        return context.replace("@EXAMPLE@", example.text)
    assert example.result, "this program shows no result"
    printed = "".join(f"//   {line}\n" for line in example.result.text.splitlines())
    return f"{example.text}\n// It prints:\n{printed}"


class CppTest(ProgramTest):
    def test_each_compiles_and_prints_what_it_should(self):
        compiler, *flags = shlex.split(os.environ["COMPILER"])
        flags += ["-std=c++20", "-O0", "-Wall", "-Wextra", "-Werror", f"-I{ROOT}/include"]
        libraries = shlex.split(os.environ["LIBRARIES"])
        for number, example in enumerate(examples("cpp")):
            with self.subTest(str(example)):
                source, program = f"example{number}.cpp", f"./example{number}"
                self.write(source, whole_program(example))
                built = subprocess.run(
                    [compiler, *flags, source, *libraries, "-o", program],
                    cwd=self.folder,
                    capture_output=True,
                    text=True,
                )
                self.assertEqual(built.returncode, 0, built.stderr)
                checked = subprocess.run(
                    [ROOT / "examples/check", program, source],
                    cwd=self.folder,
                    capture_output=True,
                    text=True,
                )
                self.assertEqual(checked.returncode, 0, checked.stdout)
