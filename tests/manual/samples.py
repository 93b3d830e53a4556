"""Finds the code samples of the manual, and writes those to be compiled as files to include.

Usage: samples.py FOLDER

A sample is named after its page and heading: `omp/inside-a-kernel`, and with `-2` for the second
under that heading. It becomes `FOLDER/samples/NAME.inc`, which starts with a `#line`, so that
compilers name the page. The sources beside this file include each one among the variables that it
assumes. tests/python/test_manual.py runs the Python samples, and fails if any sample is unused.
"""

import re
import sys
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]
PAGES = [ROOT / "README.md", ROOT / "examples/README.md", *sorted(ROOT.glob("docs/*.md"))]

# The suffixes of the sources that may include a sample of each language.
COMPILED = {"cpp": (".cpp", ".cu"), "cuda": (".cpp", ".cu"), "c": (".c",), "fortran": (".F90",)}
NOT_CHECKED = {"sh", "console", "text"}


@dataclass
class Sample:
    name: str
    language: str
    page: Path
    line: int  # Of the first line of code.
    code: str

    @property
    def place(self):
        return f"{self.page.relative_to(ROOT)}:{self.line}"


@dataclass
class Page:
    samples: list[Sample]
    anchors: set[str]
    prose: list[tuple[int, str]]  # The numbered lines outside the fences.


def anchor(heading):
    """As GitHub makes it."""
    return re.sub(r"[^\w\- ]", "", heading.strip().lower()).replace(" ", "-")


def read(path):
    page = Page([], set(), [])
    stem = path.relative_to(ROOT).with_suffix("").as_posix().removeprefix("docs/")
    section, seen = "", Counter()
    lines = enumerate(path.read_text(encoding="utf-8").splitlines(), 1)
    for number, line in lines:
        fence = re.match(r"(\s*)(`{3,}|~{3,})(.*)", line)
        if not fence:
            page.prose.append((number, line))
            if heading := re.match(r"#+ (.*)", line):
                section = anchor(heading[1])
                page.anchors.add(section)
            continue
        indent, mark, language = fence[1], fence[2], fence[3].strip()
        code = ""
        for _, inside in lines:
            if inside.strip() == mark:
                break
            code += inside.removeprefix(indent) + "\n"
        else:
            raise ValueError(f"{path}:{number}: this fence is never closed")
        if language not in NOT_CHECKED:
            seen[section] += 1
            name = f"{stem}/{section}" + (f"-{seen[section]}" if seen[section] > 1 else "")
            page.samples.append(Sample(name, language, path, number + 1, code))
    return page


def find():
    return [sample for path in PAGES for sample in read(path).samples]


def is_included(sample):
    directive = f'#include "samples/{sample.name}.inc"'
    sources = [path for path in HERE.iterdir() if path.suffix in COMPILED[sample.language]]
    return any(directive in path.read_text(encoding="utf-8").splitlines() for path in sources)


def write(folder):
    """Leaves unchanged files alone, so that nothing is built again for them."""
    wanted = {
        folder / f"{sample.name}.inc": f'#line {sample.line} "{sample.page}"\n{sample.code}'
        for sample in find()
        if sample.language in COMPILED
    }
    for stale in set(folder.rglob("*.inc")) - set(wanted):
        stale.unlink()
    for path, text in wanted.items():
        if not path.exists() or path.read_text(encoding="utf-8") != text:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text, encoding="utf-8")


if __name__ == "__main__":
    write(Path(sys.argv[1]) / "samples")
