"""The iteration of sparse subspace clustering (Elhamifar and Vidal 2013), from one small inverse.

It minimises |C|₁ + g |E|₁ where X = C X + E, exactly or up to noise. The textbook form inverts a
matrix of order n + features. Eliminating E leaves one of order min(n, features), with the same
iterates. No row of C depends on another, so rows are iterated in batches.
"""

from typing import NamedTuple, cast

import numpy as np
from scipy.linalg import solve

from unshuffle._core.arrays import Floats, Ints
from unshuffle._core.jit import kernel

_CHUNK = 512


class State(NamedTuple):
    """For some rows. Duals are scaled, and the last three are in the units of `Problem.atoms`."""

    coefficients: Floats
    coefficient_duals: Floats
    errors: Floats
    error_duals: Floats
    duals: Floats  # of the constraint


class Problem(NamedTuple):
    atoms: Floats  # g X, and for affine subspaces a constant column
    ridge_map: Floats  # (columns, n): from a row's residual to its change of coefficients
    complement: Floats | None  # I - atoms · ridge_map, if there are fewer rows than columns
    # By column:
    weights: Floats
    has_errors: Floats
    dual_steps: Floats
    threshold: float
    scale: float  # g
    penalty_ratio: float  # the penalty on the constraint, over that on the copies


def make_problem(
    X: Floats, alpha: float, errors: str, affine: bool, dtype: type = np.float32
) -> Problem:
    n, p = X.shape
    scale = alpha / (np.abs(X).sum(axis=1).max() or 1)
    atoms = scale * X
    gram = atoms @ atoms.T if n <= p else None
    coherences = np.empty(n)
    for first in range(0, n, _CHUNK):
        rows = slice(first, first + _CHUNK)
        products = np.abs(atoms[rows] @ atoms.T if gram is None else gram[rows])
        np.fill_diagonal(products[:, rows], 0)
        coherences[rows] = products.max(axis=1)
    if errors == "outliers":
        coherences = np.maximum(coherences, np.abs(atoms).max(axis=1))
    penalty_ratio = 1 / coherences[coherences > 1e-12 * coherences.max()].min(initial=alpha**2)

    has_errors = np.full(p, float(errors != "noise"))
    dual_steps = np.full(p, 1 / penalty_ratio if errors == "outliers" else 0.0)
    if affine:
        atoms = np.column_stack([atoms, np.full(n, penalty_ratio**-0.5)])
        has_errors = np.append(has_errors, 0)
        dual_steps = np.append(dual_steps, 1 / penalty_ratio)
    weights = 1 / (has_errors + 1 / penalty_ratio)
    if gram is None:
        ridge_map = solve(atoms.T @ atoms + np.diag(1 / weights), atoms.T, assume_a="pos")
        complement = None
    else:
        constant = 1 if affine else 0  # what the constant column adds to every product
        complement = np.linalg.inv(weights[0] * gram + constant + np.eye(n))
        ridge_map = (atoms * weights).T @ complement
        complement = complement.astype(dtype)
    return Problem(
        atoms=np.ascontiguousarray(atoms, dtype),
        ridge_map=np.ascontiguousarray(ridge_map, dtype),
        complement=complement,
        weights=weights.astype(dtype),
        has_errors=has_errors.astype(dtype),
        dual_steps=dual_steps.astype(dtype),
        threshold=1 / alpha,
        scale=scale,
        penalty_ratio=penalty_ratio,
    )


def zero_state(problem: Problem, count: int) -> State:
    n, p = problem.atoms.shape
    dtype = problem.atoms.dtype
    return State(
        coefficients=np.zeros((count, n), dtype),
        coefficient_duals=np.zeros((count, n), dtype),
        errors=np.zeros((count, p), dtype),
        error_duals=np.zeros((count, p), dtype),
        duals=np.zeros((count, p), dtype),
    )


def sliced_state(state: State, whole: Problem, part: Problem, rows: Ints, columns: Ints) -> State:
    """A start for `part`, which has only the samples `columns`."""
    duals = state.duals[rows] * float(whole.penalty_ratio / part.penalty_ratio)
    return State(
        state.coefficients[np.ix_(rows, columns)],
        state.coefficient_duals[np.ix_(rows, columns)],
        state.errors[rows] * float(part.scale / whole.scale),
        state.error_duals[rows],
        duals,
    )


def iterate(problem: Problem, state: State, own: Ints, steps: int, tolerance: float) -> int:
    """Advance, in place, the rows `own`; return the steps taken."""
    atoms = problem.atoms
    targets = atoms[own]
    threshold = cast(float, atoms.dtype.type(problem.threshold))
    # Each step is a ridge regression of `shifted_targets`, with coefficients drawn to `centres`.
    centres = state.coefficients - state.coefficient_duals
    shifted_targets = targets + state.duals - (state.errors - state.error_duals)
    fitted = np.empty_like(shifted_targets)
    for step in range(1, steps + 1):
        if problem.complement is None:
            copies = centres + (shifted_targets - centres @ atoms) @ problem.ridge_map
        else:
            copies = centres @ problem.complement + shifted_targets @ problem.ridge_map
        np.matmul(copies, atoms, fitted)
        diagonal = copies[np.arange(len(own)), own]
        copies[np.arange(len(own)), own] = 0
        residual = _shrink(copies, threshold, state.coefficients, state.coefficient_duals, centres)
        _update_errors(
            targets,
            fitted,
            diagonal,
            problem.weights,
            problem.has_errors,
            problem.dual_steps,
            threshold,
            state.errors,
            state.error_duals,
            state.duals,
            shifted_targets,
        )
        if residual <= tolerance and np.abs(state.coefficients).max() > 0:
            return step
    return steps


@kernel
def _shrink(
    copies: Floats, threshold: float, values: Floats, duals: Floats, centres: Floats
) -> float:
    """Soft-threshold. Return the primal residual: the distance of coefficients from copies."""
    residual = threshold * 0  # a zero of the same precision
    for row in range(len(copies)):
        for column in range(copies.shape[1]):
            total = copies[row, column] + duals[row, column]
            dual = min(max(total, -threshold), threshold)
            residual += (dual - duals[row, column]) ** 2
            values[row, column] = total - dual
            duals[row, column] = dual
            centres[row, column] = total - dual - dual
    return np.sqrt(residual)


@kernel
def _update_errors(
    targets: Floats,
    fitted: Floats,
    diagonal: Floats,
    weights: Floats,
    has_errors: Floats,
    dual_steps: Floats,
    threshold: float,
    errors: Floats,
    error_duals: Floats,
    duals: Floats,
    shifted_targets: Floats,
) -> None:
    for row in range(len(targets)):
        own = diagonal[row]
        for column in range(targets.shape[1]):
            slack = (shifted_targets[row, column] - fitted[row, column]) * weights[column]
            total = errors[row, column] + slack * has_errors[column]
            dual = min(max(total, -threshold), threshold)
            exact = dual_steps[column] > 0
            self_term = own * targets[row, column] if exact else own * 0
            constraint_dual = slack * dual_steps[column] + self_term
            errors[row, column] = total - dual
            error_duals[row, column] = dual
            duals[row, column] = constraint_dual
            shifted_targets[row, column] = (
                targets[row, column] + constraint_dual - (total - dual - dual)
            )
