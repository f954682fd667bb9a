"""What to write in place of the names that PyTorch, WebDataset and tf.data have taught."""

from collections.abc import Iterable
from difflib import get_close_matches


def _each(hints: dict[str, str]) -> dict[str, str]:
    return {name: hint for names, hint in hints.items() for name in names.split()}


_DROP_IN = "to keep a Dataset, write `from millstream.torch import DataLoader`"
_RANKS = "leave it out, since the Loader divides the samples among the ranks"

KEYWORDS = _each(
    {
        "num_workers num_parallel_calls num_parallel_reads persistent_workers": (
            "leave it out, since a chain runs on all cores; Loader(threads=n) limits them"
        ),
        "shuffle": "call reader.shuffle() before decode_image, or shuffle(n) for a stream",
        "shardshuffle": "call reader.shuffle(n), which shuffles the shards too",
        "sampler batch_sampler": f"call reader.shuffle(), or {_DROP_IN}",
        "nodesplitter workersplitter resampled": _RANKS,
        "collate_fn": "use reader.batch(n).pad(field), or reader.group(n) and collate its 'samples'",
        "transform target_transform": "add stages, as in reader.decode_image().resize((224, 224))",
        "seed generator": "the seed of every stage is the loader's: ms.Loader(reader, seed=n)",
        "handler": "give the Loader on_error='skip'",
        "prefetch_factor": "the Loader calls it prefetch",
        "drop_remainder": "it is called drop_last",
        "buffer_size": "give the number without a name",
        "height width": "a size is one argument, (height, width)",
    }
)

STAGES = _each(
    {
        "decode": "decode_image() decodes images, and the source has decoded the rest",
        "batched": "use batch(n)",
        "padded_batch": "use batch(n).pad(field)",
        "bucket_by_sequence_length": "use bucket(n, field, bounds)",
        "to_tuple map_tuple map_dict": "a sample is always a dict; use select and map",
        "to_tensor": "use normalize(layout='chw'), and give the Loader arrays='torch'",
        "random_horizontal_flip": "use random_flip()",
        "concatenate": "use ms.chain(a, b)",
        "interleave": "give all the files to one source, or use ms.mix",
        "with_epoch with_length": "leave it out, or use repeat().take(n)",
        "ignore_errors": "give the Loader on_error='skip'",
        "as_numpy_iterator": "loop over ms.Loader(reader)",
        "classes class_to_idx": "ms.class_names(folder) lists the classes",
    }
)

LOADER = _each(
    {
        "dataset": "len(loader) counts the batches, and len(ms.Loader(reader)) the samples",
        "sampler": "it needs no sampler, and loader.set_epoch(n) chooses the epoch",
    }
)

PACKAGE = _each(
    {
        "DataLoader torch": f"ms.Loader reads a chain; {_DROP_IN}",
        "Dataset IterableDataset": f"start a chain with ms.indexed or ms.source, or {_DROP_IN}",
        "ImageFolder": "use ms.class_folders(folder).decode_image()",
    }
)


def missing(owner: str, name: str, hint: str | None, names: Iterable[str]) -> AttributeError:
    """The error for an attribute that is not there. Without a hint, it offers the nearest name."""
    public = {known.lower(): known for known in names if not known.startswith("_")}
    if not hint and (near := get_close_matches(name.lower(), public, 1, 0.7)):
        hint = f"did you mean {public[near[0]]}?"
    message = f"{owner} has no attribute {name!r}" + (f"\nhint: {hint}" if hint else "")
    # With `name` set, a traceback adds no second guess.
    return AttributeError(message, name=name)
