"""An installed Tenon, which has nothing of the checkout."""

import gzip
import re
import shutil
import subprocess
import urllib.parse
import urllib.request
from pathlib import Path

from support import PATIENCE_S, TENON, ProgramTest

SHARE = Path(TENON).parent.parent / "share"


class InstalledTest(ProgramTest):
    def test_it_runs_the_example_that_comes_with_it(self):
        shutil.copytree(SHARE / "doc/tenon/examples/flights", self.folder / "flights")
        answer = self.tenon("run", "flights/delays.sql").stdout
        self.assertEqual(answer, (self.folder / "flights/delays.expected.csv").read_text())

    def test_it_serves_the_canvas(self):
        command = [TENON, "serve", "--port", "0"]
        server = self.enterContext(
            subprocess.Popen(command, cwd=self.folder, stdout=subprocess.PIPE, text=True)
        )
        self.addCleanup(server.kill)
        address = re.search(r"http://\S+", server.stdout.readline())[0]
        browser = urllib.request.build_opener(
            urllib.request.ProxyHandler({}), urllib.request.HTTPCookieProcessor()
        )
        page = browser.open(address, timeout=PATIENCE_S).read().decode()
        script = re.search(r'<script[^>]* src="(.*?)"', page)[1]
        self.assertIn(
            b"react-flow", browser.open(urllib.parse.urljoin(address, script), timeout=PATIENCE_S).read()
        )

    def test_the_manual_page_has_the_commands_and_options_of_the_help(self):
        page = gzip.decompress((SHARE / "man/man1/tenon.1.gz").read_bytes()).decode()
        page = re.sub(r"\\f[BIR]", "", page).replace("\\-", "-")
        help_text = self.tenon("--help").stdout
        for pattern in r"--[a-z][a-z-]*", r"(?m)^ *tenon (\w+)":
            self.assertEqual(set(re.findall(pattern, page)), set(re.findall(pattern, help_text)))
        self.assertIn(self.tenon("--version").stdout.split()[1], page)

    def test_bash_completes(self):
        def offered(*words):
            script = """source "$0"; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1))
                compopt() { echo "$@"; }; _tenon "$1"; echo "${COMPREPLY[@]}" """
            completion = SHARE / "bash-completion/completions/tenon"
            return self.tenon("-c", script, completion, TENON, *words, program="bash").stdout.split()

        self.assertEqual(offered("ex"), ["explain", "export"])
        self.assertEqual(offered("run", "--che"), ["--checkpoint", "--checkpoint-every"])
        self.assertEqual(offered("why", "--r"), ["--row"])
        self.assertEqual(offered("run", "--format", "t"), ["table", "tsv"])
        self.assertEqual(offered("run", "--on-error", "=", "s"), ["skip"])
        self.assertEqual(offered("run", "--ledger", ""), ["-o", "default"])
        self.assertEqual(offered("serve", "--workspace", ""), ["-o", "dirnames"])
        self.assertEqual(offered("run", "--threads", ""), [])
        commands = [word for word in offered("") if not word.startswith("-")]
        options = {option for command in ["", *commands] for option in offered(*command.split(), "--")}
        self.assertEqual(options, set(re.findall(r"--[a-z][a-z-]*", self.tenon("--help").stdout)))

    def test_it_credits_what_is_compiled_into_it(self):
        notices = (SHARE / "doc/tenon/copyright").read_text()
        for name in "Apache License", "==== react ====", "==== @codemirror/view ====":
            self.assertIn(name, notices)
        self.assertNotIn("==== eslint ====", notices)
