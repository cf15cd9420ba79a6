"""Muon, against torch's own and against singular value decompositions."""

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from golfswing_baselines.training.muon import Muon, orthogonalised


@given(st.integers(1, 24), st.integers(1, 24), st.floats(-9, 3), st.integers(0, 99))
def test_singular_vectors_stay_and_singular_values_come_near_one(rows, columns, exponent, seed):
    drawn = torch.randn(rows, columns, generator=torch.Generator().manual_seed(seed))
    left, _, right = torch.linalg.svd(drawn, full_matrices=False)
    matrix = left * torch.linspace(1, 0.05, len(right)) @ right * 10**exponent
    inner = left.T @ orthogonalised([matrix, 3 * drawn.T])[0] @ right.T
    assert torch.allclose(inner, inner.diag().diag(), atol=0.01)
    assert ((inner.diag() > 0.65) & (inner.diag() < 1.25)).all()


def test_a_gradient_of_zero_moves_nothing():
    assert not orthogonalised([torch.zeros(3, 5)])[0].any()


@pytest.mark.parametrize("shape", [(16, 48), (48, 16), (16, 8, 3, 3)])
def test_steps_are_those_of_torchs_muon_and_adamw(shape):
    torch.manual_seed(0)
    first = [torch.randn(shape).flatten(1), torch.randn(7)]
    theirs = [values.clone() for values in first]
    ours = [first[0].reshape(shape).clone(), first[1].clone()]
    if len(shape) == 4:
        ours[0] = ours[0].to(memory_format=torch.channels_last)
    rates = {"lr": 0.01, "weight_decay": 0.1}
    optimizers = [
        Muon([{"params": ours[:1], "orthogonal": True}, {"params": ours[1:]}], **rates),
        torch.optim.Muon(theirs[:1], momentum=0.9, adjust_lr_fn="match_rms_adamw", **rates),
        torch.optim.AdamW(theirs[1:], **rates),
    ]
    for _ in range(5):
        for own, other in zip(ours, theirs, strict=True):
            own.grad = torch.randn(own.shape)
            other.grad = own.grad.reshape(other.shape).clone()
        for optimizer in optimizers:
            optimizer.step()
    # Theirs iterates in bfloat16.
    assert (ours[0].flatten(1) - theirs[0]).norm() < 0.03 * (theirs[0] - first[0]).norm()
    assert torch.equal(ours[1], theirs[1])
