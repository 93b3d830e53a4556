"""The derivatives of `solve` in PyTorch. They are solves themselves, so they nest."""

from typing import Any, TypeAlias

import torch

from . import _native
from ._operands import gather
from ._shapes import right_hand_sides, square_matrices
from ._square_system import solve_square
from ._types import Array

_Context: TypeAlias = Any


def differentiable_solve(
    a: Array, b: Array, spd: bool, vector: bool | None, estimate: bool
) -> tuple[Array, ...]:
    """`solve_square` on tensors of one dtype and device, recorded for autograd."""
    _, columns = right_hand_sides("a", square_matrices("a", a), tuple(b.shape), vector)
    x, *reports = _Solve.apply(a, b if columns else b.unsqueeze(-1), spd, estimate)
    return (x if columns else x.squeeze(-1)), *reports


class _Solve(torch.autograd.Function):
    """Right-hand sides are matrices. Statuses and condition numbers have no derivative."""

    @staticmethod
    def forward(a: Array, b: Array, spd: bool, estimate: bool) -> tuple[Array, ...]:
        place, dtype, (a, b) = gather({"a": a, "b": b})
        routine = _native.solve_spd if spd else _native.solve
        return solve_square(routine, place, dtype, a, b, vector=False, estimate=estimate)

    @staticmethod
    def setup_context(ctx: _Context, inputs: tuple[Any, ...], output: tuple[Array, ...]) -> None:
        a, b, ctx.spd, _ = inputs
        x, *reports = output
        ctx.b_shape = b.shape
        ctx.reports = len(reports)
        ctx.mark_non_differentiable(*reports)
        ctx.save_for_backward(a, x)
        ctx.save_for_forward(a, x)

    @staticmethod
    def backward(ctx: _Context, grad_x: Array, *_: Array) -> tuple[Array, ...]:
        a, x = ctx.saved_tensors
        if ctx.spd:
            grad_b = _solution(a, grad_x, spd=True)
        else:
            # Solves with a^H by conjugating the right-hand sides, which are the smaller copy.
            grad_b = _solution(a.mT, grad_x.conj(), spd=False).conj()
        # A failed problem that the loss leaves out must not reach an operand that others share.
        ignored = x.isnan() & (grad_x == 0).flatten(-2).all(-1)[..., None, None]
        x, grad_b = x.masked_fill(ignored, 0), grad_b.masked_fill(ignored, 0)
        grad_a = None
        if ctx.needs_input_grad[0]:
            grad_a = -(grad_b @ x.mH).sum_to_size(a.shape)
            if ctx.spd:
                # An entry below the diagonal stands for its mirror image too.
                grad_a = (grad_a + grad_a.mH).tril(-1) + _real_diagonal(grad_a)
        return grad_a, grad_b.sum_to_size(ctx.b_shape), None, None

    @staticmethod
    def jvp(ctx: _Context, delta_a: Array, delta_b: Array, *_: None) -> tuple[Array, ...]:
        a, x = ctx.saved_tensors
        if ctx.spd:
            below = delta_a.tril(-1)
            delta_a = below + below.mH + _real_diagonal(delta_a)
        return _solution(a, delta_b - delta_a @ x, ctx.spd), *[None] * ctx.reports

    @staticmethod
    def vmap(
        _info: object, axes: tuple[int | None, ...], a: Array, b: Array, spd: bool, estimate: bool
    ) -> tuple[tuple[Array, ...], tuple[int, ...]]:
        """The mapped axis becomes one more leading axis, in front of those that broadcast."""
        a = a[None] if axes[0] is None else a.movedim(axes[0], 0)
        b = b[None] if axes[1] is None else b.movedim(axes[1], 0)
        while a.ndim != b.ndim:
            a, b = (a[:, None], b) if a.ndim < b.ndim else (a, b[:, None])
        results = _Solve.apply(a, b, spd, estimate)
        return results, (0,) * len(results)


def _solution(a: Array, b: Array, spd: bool) -> Array:
    return _Solve.apply(a, b, spd, False)[0]


def _real_diagonal(a: Array) -> Array:
    return torch.diag_embed(a.diagonal(dim1=-2, dim2=-1).real)
