import os
import subprocess
import sys
import textwrap
from pathlib import Path

import millstream as ms

PUBLIC_DATA = Path(os.environ.get("MILLSTREAM_TEST_DATA", "none"))


def values(reader, field="index", **options):
    """One field of each sample of an epoch."""
    return [sample[field] for sample in ms.Loader(reader, **options)]


def as_lists(batches, column="index"):
    return [batch[column].tolist() for batch in batches]


def start_python(code, *arguments, **environment):
    """A new interpreter, whose output can be read as text."""
    return subprocess.Popen(
        [sys.executable, "-c", textwrap.dedent(code), *map(str, arguments)],
        env=os.environ | environment,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
    )


def output_of(process):
    """Waits for a clean end."""
    try:
        output, errors = process.communicate(timeout=120)
    finally:
        process.kill()
    assert (process.returncode, errors) == (0, "")
    return output
