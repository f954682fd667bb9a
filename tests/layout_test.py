"""Holds the source tree to the layout of docs/architecture.md."""

import graphlib
import re
import unittest
from collections import Counter, defaultdict
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
# What each library may include, besides itself.
USES = {
    "pipeline": set(),
    "readers": {"pipeline"},
    "datasets": {"pipeline", "readers"},
    "model": {"pipeline"},
    "trainer": {"pipeline", "model"},
    "tools/tasks": {"pipeline", "readers", "datasets", "model", "trainer"},
}
USES["tools/command"] = {*USES}


def sources(folder):
    return [
        f for f in (ROOT / folder).rglob("*") if f.suffix in {".cpp", ".hpp", ".cu"}
    ]


def includes(file):
    return re.findall(r'^#include "(.+)"', file.read_text(), re.MULTILINE)


class Layout(unittest.TestCase):
    def test_no_folder_is_a_heap(self):
        files = [f for top in [*USES, "tests", "bench"] for f in sources(top)]
        counts = Counter(f.parent for f in files if f.suffix == ".cpp")
        self.assertGreater(len(counts), 40)
        self.assertEqual({folder: n for folder, n in counts.items() if n > 16}, {})

    def test_libraries_include_only_those_before_them(self):
        for library, used in USES.items():
            allowed = {Path(name).name for name in [library, *used]}
            for file in sources(library):
                for header in includes(file):
                    if public := re.match(r"millstream/(\w+)", header):
                        self.assertIn(public[1], allowed, file)

    def test_includes_run_one_way_between_the_folders_of_a_library(self):
        for library in USES:
            roots = [ROOT / library / "src", ROOT / library]
            graph = defaultdict(set)
            for file in sources(library):
                for header in includes(file):
                    if header.startswith("millstream/"):
                        continue
                    places = [folder / header for folder in [file.parent, *roots]]
                    folder = next(p for p in places if p.exists()).resolve().parent
                    graph[file.parent] |= {folder} - {file.parent}
            with self.subTest(library):
                self.assertTrue(list(graphlib.TopologicalSorter(graph).static_order()))


if __name__ == "__main__":
    unittest.main()
