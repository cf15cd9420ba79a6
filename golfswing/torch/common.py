"""What the torch datasets share."""

import os

import numpy as np
import torch

from golfswing.cli.console import tell_once
from golfswing.store.release import Release
from golfswing.store.resolve import open_release

#: An open release, or anything that `open_release` takes.
ReleaseLike = Release | str | os.PathLike[str]
Sample = dict[str, torch.Tensor]


def as_release(release: ReleaseLike) -> Release:
    """The release itself, or the one that a name stands for."""
    return release if isinstance(release, Release) else open_release(release)


def mirror_chance(release: Release, flip: float) -> float:
    """`flip`, or 0 for an imported skeleton that does not say which points are left and right."""
    skeleton = release.skeleton
    unpaired = len(skeleton.keypoints) > 1 and not skeleton.flip_pairs
    if flip and unpaired and release.manifest.labelled_by != "markers":
        tell_once(f"{release.manifest.key} does not pair its left and right points, so nothing is mirrored.")
        return 0.0
    return flip


def sample_rng() -> np.random.Generator:
    """Drawn from torch's generator, which `manual_seed` sets and which differs in each worker and epoch."""
    return np.random.default_rng(int(torch.randint(2**62, ())))


def as_sample(**values: object) -> Sample:
    """Tensors that share no memory with the dataset, with floats as float32."""
    tensors = {name: torch.from_numpy(np.array(value, order="C")) for name, value in values.items()}
    return {name: one.float() if one.is_floating_point() else one for name, one in tensors.items()}
