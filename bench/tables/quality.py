"""Scores the click-through model at its defaults, beside logistic regression and LightGBM.

The last fifth of a sample is the test set. Of the rest, the last fifth is for
validation: Millstream and LightGBM stop by it, and the peers choose their settings
by it. All fit on the same rows, and none sees a test row before it is scored.

    build/peers/bin/python bench/tables/quality.py build/release/bin/millstream DATA
"""

import argparse
import json
import shlex
import subprocess
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from statistics import mean, stdev
from typing import Any

import lightgbm
import numpy as np
import pandas as pd
from sklearn.compose import make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss, roc_auc_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, StandardScaler


@dataclass
class Sample:
    preset: str
    label: str
    numbers: list[str]
    categories: list[str]
    rows: Any


@dataclass
class Split:
    fit: Any
    validation: Any
    test: Any


def criteo(data: Path) -> Sample:
    numbers = [f"I{n}" for n in range(1, 14)]
    categories = [f"C{n}" for n in range(1, 27)]
    names = ["label", *numbers, *categories]
    rows = pd.read_csv(data / "criteo-train.tsv.gz", sep="\t", names=names, dtype=str)
    return Sample("criteo", "label", numbers, categories, rows)


def avazu(data: Path) -> Sample:
    rows = pd.read_csv(data / "avazu-sample-days21-28.csv.gz", dtype=str)
    categories = [name for name in rows if name not in ("id", "click")]
    return Sample(
        "avazu", "click", [], categories, rows.sort_values("hour", kind="stable")
    )


def split_of(rows: Any, held_out_fifth: int | None) -> Split:
    """With `held_out_fifth`, that fifth of the training rows stands in for the test set."""
    cut = len(rows) - len(rows) // 5
    train, test = rows[:cut], rows[cut:]
    if held_out_fifth is not None:
        held = np.arange(cut) * 5 // cut == held_out_fifth
        train, test = train[~held], train[held]
    cut = len(train) - len(train) // 5
    return Split(train[:cut], train[cut:], test)


def inputs(sample: Sample, rows: Any) -> Any:
    """What the peers get: numbers as numbers, and of Avazu's time the hour of the day."""
    table = rows[sample.categories].fillna("")
    if "hour" in table:
        table["hour"] = table["hour"].str[-2:]
    return table.join(rows[sample.numbers].astype(float))


def labels(sample: Sample, rows: Any) -> Any:
    return rows[sample.label].astype(int).to_numpy()


def regression(sample: Sample, split: Split, _seed: int) -> Any:
    candidates = []
    for min_frequency in (1, 10):
        encoder = make_column_transformer(
            (
                OneHotEncoder(
                    handle_unknown="infrequent_if_exist", min_frequency=min_frequency
                ),
                sample.categories,
            ),
            (
                make_pipeline(
                    FunctionTransformer(np.arcsinh),
                    SimpleImputer(add_indicator=True),
                    StandardScaler(),
                ),
                sample.numbers,
            ),
        )
        fit = encoder.fit_transform(inputs(sample, split.fit))
        validation, test = (
            encoder.transform(inputs(sample, rows))
            for rows in (split.validation, split.test)
        )
        for strength in (0.003, 0.01, 0.03, 0.1, 0.3, 1):
            model = LogisticRegression(C=strength, max_iter=1000).fit(
                fit, labels(sample, split.fit)
            )
            loss = log_loss(
                labels(sample, split.validation), model.predict_proba(validation)
            )
            candidates.append((loss, model.predict_proba(test)[:, 1]))
    return min(candidates, key=lambda candidate: candidate[0])[1]


def boosting(sample: Sample, split: Split, seed: int) -> Any:
    fit, validation, test = (
        inputs(sample, rows).astype(dict.fromkeys(sample.categories, "category"))
        for rows in (split.fit, split.validation, split.test)
    )
    fitting = lightgbm.Dataset(fit, labels(sample, split.fit))
    validating = lightgbm.Dataset(validation, labels(sample, split.validation))
    settings = {
        "objective": "binary",
        "learning_rate": 0.05,
        "feature_fraction": 0.5,
        "bagging_fraction": 0.8,
        "bagging_freq": 1,
        "seed": seed,
        "num_threads": 1,
        "verbose": -1,
    }
    models = [
        lightgbm.train(
            settings | {"num_leaves": leaves},
            fitting,
            2000,
            [validating],
            callbacks=[lightgbm.early_stopping(50, verbose=False)],
        )
        for leaves in (4, 8, 31)
    ]
    return min(
        models, key=lambda model: model.best_score["valid_0"]["binary_logloss"]
    ).predict(test)


def millstream(
    options: argparse.Namespace, disguised: bool
) -> Callable[[Sample, Split, int], Any]:
    """Disguised, the table has semicolons, and its columns other names and another order."""

    def predict(sample: Sample, split: Split, seed: int) -> Any:
        with tempfile.TemporaryDirectory() as folder:

            def run(line: str) -> Any:
                words = [options.command.resolve(), *shlex.split(line), "--json"]
                done = subprocess.run(
                    words, cwd=folder, capture_output=True, check=False
                )
                if done.returncode != 0:
                    raise SystemExit(done.stderr.decode())
                return json.loads(done.stdout)

            order = np.random.default_rng(0).permutation(sample.rows.columns)
            names = {name: f"field {place}" for place, name in enumerate(order)}
            for file, rows in (
                ("train.csv", pd.concat([split.fit, split.validation])),
                ("test.csv", split.test),
            ):
                table = rows[order].rename(columns=names) if disguised else rows
                table.to_csv(
                    Path(folder, file), sep=";" if disguised else ",", index=False
                )

            verb = (
                f"table --label '{names[sample.label]}'" if disguised else sample.preset
            )
            # Nothing in Criteo's columns says that its rows are in the order of time.
            verb += " --split last" if disguised and sample.preset == "criteo" else ""
            run(f"prepare {verb} train.csv --out data {options.prepare}")
            trained = run(
                "train ctr --train data/train.txt --test data/test.txt --out run "
                f"--device cpu --threads 1 --seed {seed} {options.train}"
            )
            return run(
                f"infer {shlex.quote(trained['checkpoint'])} test.csv --device cpu"
            )["predictions"]

    return predict


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("command", type=Path, help="the program millstream")
    parser.add_argument("data", type=Path, help="the folder of the two samples")
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument(
        "--held-out",
        action="store_true",
        help="for choosing defaults: score on a fifth of the training rows, another for each seed",
    )
    parser.add_argument(
        "--only", nargs="+", help="preset, table, regression or LightGBM"
    )
    parser.add_argument("--prepare", default="", help="further flags for prepare")
    parser.add_argument("--train", default="", help="further flags for train")
    options = parser.parse_args()

    contestants = {
        "preset": millstream(options, disguised=False),
        "table": millstream(options, disguised=True),
        "regression": regression,
        "LightGBM": boosting,
    }
    print("| Sample | Model | AUC | Log loss |\n|---|---|---|---|")
    for sample in (criteo(options.data), avazu(options.data)):
        for name in options.only or contestants:
            scores = []
            # The regression draws nothing at random.
            repeats = (
                1 if name == "regression" and not options.held_out else options.seeds
            )
            for seed in range(repeats):
                split = split_of(sample.rows, seed % 5 if options.held_out else None)
                truth, chances = (
                    labels(sample, split.test),
                    contestants[name](sample, split, seed),
                )
                scores.append((roc_auc_score(truth, chances), log_loss(truth, chances)))
            cells = (
                f"{mean(values):.4f}"
                + (f" ± {stdev(values):.4f}" if repeats > 1 else "")
                for values in zip(*scores)
            )
            print(f"| {sample.preset} | {name} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
