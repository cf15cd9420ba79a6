"""Samples that were made as a batch, and that a DataLoader need not take apart and stack again.

For windows of one frame, that would add half to the time of loading them.
"""

from collections import UserDict
from collections.abc import Sequence
from functools import cached_property
from typing import Any

import torch
from torch.utils.data import default_collate
from torch.utils.data._utils.collate import default_collate_fn_map

from golfswing.torch.common import Sample


class _Row(UserDict[str, torch.Tensor]):
    """One sample of a batch. Its tensors are made only if a user's own `collate_fn` reads them."""

    batch: Sample
    row: int

    @cached_property
    def data(self) -> Sample:  # type: ignore[override]
        return {name: values[self.row] for name, values in self.batch.items()}

    def __copy__(self) -> Any:
        return dict(self)


def as_samples(batch: Sample) -> list[_Row]:
    """The samples of a batch, of which the default `collate_fn` gives the batch back."""
    samples = [_Row.__new__(_Row) for _ in range(len(batch["id"]))]
    for row, sample in enumerate(samples):
        sample.batch, sample.row = batch, row
    return samples


def _collate(samples: Sequence[Any], *, collate_fn_map: Any) -> Any:
    batch = getattr(samples[0], "batch", None)
    unread = (
        type(sample) is _Row and "data" not in vars(sample) and sample.batch is batch and sample.row == row
        for row, sample in enumerate(samples)
    )
    if batch and len(samples) == len(batch["id"]) and all(unread):
        return batch
    return default_collate([dict(sample) for sample in samples])


# The module's name is private, but the documentation of `default_collate` says to add a type in this way.
default_collate_fn_map[_Row] = _collate
