"""Prepares the table of speed.py with pandas and scikit-learn: with_pandas.py TABLE FOLDER

It does what `prepare table` does, in the fastest way that these libraries offer. It is told the columns' kinds,
reads with Arrow's threads, hands the encoder integer codes in place of text, fits on a sample, and writes arrays,
not text. It hashes nothing.
"""

import sys
from concurrent.futures import ThreadPoolExecutor
from os import sched_getaffinity
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.preprocessing import KBinsDiscretizer, OrdinalEncoder

TEST_ROWS = 100_000
ENCODER_ROWS = 500_000


def encoded(column: Any, sample: Any) -> Any:
    if isinstance(column.dtype, pd.CategoricalDtype):
        codes = column.cat.codes.to_numpy()[:, None]
        encoder = OrdinalEncoder(
            handle_unknown="use_encoded_value",
            unknown_value=-1,
            max_categories=10_000,
            dtype=np.int32,
        )
        return encoder.fit(codes[sample]).transform(codes)
    numbers = column.to_numpy(float, na_value=np.nan)[:, None]
    missing = np.isnan(numbers)
    ranges = KBinsDiscretizer(8, encode="ordinal").fit(
        numbers[sample][~missing[sample], None]
    )
    return np.where(
        missing, -1, ranges.transform(np.where(missing, 0, numbers))
    ).astype(np.int32)


def main() -> None:
    table, folder = map(Path, sys.argv[1:])
    names = [name for name in pd.read_csv(table, nrows=0) if name != "id"]
    kinds = {name: "category" for name in names if name.startswith("category")}
    rows = pd.read_csv(
        table, engine="pyarrow", usecols=names, dtype=kinds, parse_dates=["time"]
    )
    time, clicks = rows.pop("time"), rows.pop("click").to_numpy(np.int32)
    rows["hour"] = time.dt.hour.astype("category")
    rows["weekday"] = time.dt.day_of_week.astype("category")

    is_test = np.zeros(len(rows), bool)
    is_test[np.argpartition(time.to_numpy(), -TEST_ROWS)[-TEST_ROWS:]] = True
    sample = np.flatnonzero(~is_test)[:: len(rows) // ENCODER_ROWS + 1]
    with ThreadPoolExecutor(len(sched_getaffinity(0))) as pool:
        columns = pool.map(lambda name: encoded(rows[name], sample)[:, 0], rows)
        indices = np.stack([*columns, clicks])
    folder.mkdir()
    np.save(folder / "train.npy", indices.compress(~is_test, axis=1))
    np.save(folder / "test.npy", indices.compress(is_test, axis=1))


if __name__ == "__main__":
    main()
