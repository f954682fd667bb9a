"""Turns the help of each command into a page. tools/command/flags/help.hpp gives its layout."""

import re
import subprocess
from collections.abc import Iterator

ENTRY = re.compile(r"^  (\S.*)\n((?:      .*\n?)*)", re.MULTILINE)


def prose(text: str) -> str:
    """Flags become code, and other marks lose their meaning in Markdown."""
    parts = " ".join(text.split()).split("`")
    for at in range(0, len(parts), 2):
        escaped = re.sub(r"[*<\[\\]", r"\\\g<0>", parts[at])
        parts[at] = re.sub(r"--\w[\w-]*", r"`\g<0>`", escaped)
    return "`".join(parts)


def markdown(block: str) -> str:
    heading, _, entries = block.partition(":\n")
    if block.startswith(("Usage:", "    ")):
        return f"```text\n{block.removeprefix('Usage:').strip()}\n```"
    if not ENTRY.match(entries):
        return prose(block)
    items = [f"`{name}`\n: {prose(text)}" for name, text in ENTRY.findall(entries)]
    return "\n\n".join([f"## {heading}", *items])


def command_pages(program: str, *words: str) -> Iterator[tuple[str, str]]:
    """The name and the text of a page for each command that `words` begin."""
    text = subprocess.check_output([program, *words, "--help"], text=True)
    blocks = text.strip().split("\n\n")
    if listing := [block for block in blocks if block.startswith("Commands:")]:
        for word, _ in ENTRY.findall(listing[0]):
            yield from command_pages(program, *words, word)
    else:
        title = f"# millstream {' '.join(words)}"
        yield "-".join(words), "\n\n".join([title, *map(markdown, blocks)])
