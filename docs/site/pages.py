"""Gathers the site's pages, and generates those of the reference: pages.py MILLSTREAM FOLDER"""

import os
import re
import shutil
import subprocess
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path

from command_help import command_pages

ROOT = Path(__file__).resolve().parents[2]
LINK = re.compile(r"\]\(([^)#:]+)(?:#[^)]*)?\)")
LIBRARIES = "pipeline readers datasets model trainer tools/tasks tools/command"
LANGUAGES = {".cpp": "cpp", ".cu": "cuda", ".py": "python"}


def directive(name: str, argument: str, lines: Iterable[str] = ()) -> str:
    return "\n".join([f"````{{{name}}} {argument}", *lines, "````\n\n"])


def embedded(text: str) -> str:
    """Sphinx's generators of reference need reStructuredText around them."""
    return directive("eval-rst", "", [text])


def append(page: Path, text: str) -> None:
    page.parent.mkdir(parents=True, exist_ok=True)
    with page.open("a") as file:
        print("", text, sep="\n", file=file)


def add_subpages(page: Path, subpages: Iterable[tuple[str, str]]) -> None:
    """Each has a name and a text, and goes in the folder that is named like `page`."""
    names = []
    for name, text in subpages:
        append(page.with_suffix("") / f"{name}.md", text)
        names.append(f"{page.stem}/{name}")
    append(page, directive("toctree", "", [":maxdepth: 1", "", *names]))


def add_linked_sources(site: Path) -> None:
    """Makes a page of each source file that the manual links to."""
    linked = {
        Path(os.path.normpath(page.parent / target)).relative_to(site)
        for page in site.rglob("*.md")
        for target in LINK.findall(page.read_text())
    }
    for path in linked:
        if (ROOT / path).is_file() and not (site / path).exists():
            language = LANGUAGES.get(path.suffix, "text")
            code = directive("code-block", language, ["", (ROOT / path).read_text()])
            page = site / f"{path}.md"
            page.parent.mkdir(parents=True, exist_ok=True)
            page.write_text(
                f"---\norphan: true\nnosearch: true\n---\n# {path}\n\n{code}"
            )


def add_navigation(readme: Path) -> None:
    """The README's list of pages, under its three headings, is the site's menu too."""
    manual = readme.read_text().split("\n## Manual\n")[1]
    for part in manual.split("\n### ")[1:]:
        options = [f":caption: {part.splitlines()[0]}", ":hidden:", ""]
        append(readme, directive("toctree", "", options + LINK.findall(part)))


def cpp_pages(site: Path) -> Iterator[tuple[str, str]]:
    """Each library is parsed apart, because Breathe knows a header by its name alone."""
    for library in map(Path, LIBRARIES.split()):
        headers = ROOT / library / "include/millstream" / library.name
        xml = site / ".doxygen" / library.name
        xml.mkdir(parents=True)
        settings = os.environ | {"HEADERS": str(headers), "XML": str(xml)}
        subprocess.run(
            ["doxygen", ROOT / "docs/site/Doxyfile"], cwd=ROOT, env=settings, check=True
        )
        text = f"# millstream::{library.name}\n\n"
        for header in sorted(headers.glob("*.hpp")):
            text += f"## {header.stem}\n\n"
            text += f"`#include <millstream/{library.name}/{header.name}>`\n\n"
            text += embedded(
                f".. doxygenfile:: {header.name}\n   :project: {library.name}"
            )
        yield library.name, text


def python_pages() -> Iterator[tuple[str, str]]:
    for module in ("millstream", "millstream.torch"):
        yield module, f"# {module}\n\n" + embedded(f".. automodule:: {module}")


def main() -> None:
    program, site = sys.argv[1], Path(sys.argv[2]).resolve()
    shutil.copytree(ROOT / "docs", site / "docs", ignore=shutil.ignore_patterns("site"))
    for name in ("README.md", "CHANGELOG.md"):
        shutil.copy(ROOT / name, site)
    add_linked_sources(site)
    add_navigation(site / "README.md")
    add_subpages(site / "docs/reference/cpp.md", cpp_pages(site))
    add_subpages(site / "docs/reference/python.md", python_pages())
    add_subpages(site / "docs/reference/command.md", command_pages(program))


if __name__ == "__main__":
    main()
