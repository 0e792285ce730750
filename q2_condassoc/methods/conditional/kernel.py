"""The kernel K of the rest of the community, from every sample's similarity to the landmarks.

With C those similarities and W the landmarks' own, K = C W^-1 C' (Nystrom's method). That is the
whole kernel when every sample is a landmark, and it never needs more than samples by landmarks.
"""

import numpy as np

from q2_condassoc.data.table import Table
from q2_condassoc.distances.base import Distances
from q2_condassoc.distances.symmetric import FLAT
from q2_condassoc.methods.conditional.candidates import Candidates, unit_shares
from q2_condassoc.model.design import Design
from q2_condassoc.runtime import Array, ratio

MOST_LANDMARKS = 256
NEGLIGIBLE = 1e-6  # of the largest eigenvalue
JITTER = 1e-14  # of its trace, added to the diagonal of a Gram matrix that may be singular


def by_evenness(table: Table) -> Array:
    """The samples, in an order that owes nothing to their names or to the outcome."""
    shares = table.values.copy()
    shares.data = shares.data / np.repeat(table.depths, np.diff(shares.indptr))
    typical = shares @ shares.mean(axis=0)
    shares.data = np.sqrt(shares.data)
    return np.lexsort((table.depths.round(9), typical.round(9), shares.sum(axis=1).round(9)))


def landmarks_among(samples: Array) -> Array:
    """Evenly spaced in the order given, and then sorted."""
    count = min(len(samples), MOST_LANDMARKS)
    return np.sort(samples[(2 * np.arange(count) + 1) * len(samples) // (2 * count)])


def is_truncated(design: Design) -> bool:
    """Whether the data have more dimensions than there are landmarks to give them axes."""
    return design.residual_df > MOST_LANDMARKS


def abundance_similarity(rows: Candidates, lengths: Array, landmarks: Array) -> Array:
    """Samples by landmarks: F F', standardised by the rows' f' P f and to a trace of 1."""
    at_landmarks = rows.at(landmarks)
    at_landmarks -= at_landmarks.mean(axis=1, keepdims=True)
    weights = ratio(np.ones(1), lengths * np.count_nonzero(lengths))
    return rows.transposed_times(at_landmarks * weights[:, None])


def distance_similarity(
    distances: Distances, features: Array, landmarks: Array, design: Design, kept: Array
) -> Array:
    """Kept samples by landmarks: G without the taxon, divided by the trace of P G P.

    The trace is estimated from the landmarks' part of the diagonal.
    """
    squared = distances.of_rest(features, landmarks).half
    squared[:, landmarks] += squared[:, landmarks].T
    similarity = squared.T[kept]
    similarity -= similarity.mean(axis=1, keepdims=True)
    places = np.cumsum(kept)[landmarks] - 1
    diagonal = design.project(design.average(similarity))[
        design.units[places], np.arange(len(places))
    ]
    shares = unit_shares(design)[places]
    trace = design.n_units * (diagonal @ shares) / shares.sum()  # of -2 P G P
    similarity *= 1 / trace if trace < -2 * FLAT * design.n_units else 0
    return similarity


def spectrum(similarity: Array, places: Array, design: Design) -> tuple[Array, Array]:
    """The eigenvalues of P K P, none negative and with a mean of 1, and units by their axes.

    `places` are the landmarks' rows. Axes whose eigenvalue is zero may be left out.
    """
    columns = design.project(design.average(similarity))
    if len(places) == len(similarity):  # C W^-1 C' is then C itself
        values, axes = _of_whole(design.project(design.average(columns.T)), design)
    else:
        values, axes = _of_landmarks(columns, similarity[places], len(similarity) / len(places))
    return ratio(values, values.sum() / design.residual_df), np.ascontiguousarray(axes)


def _of_whole(kernel: Array, design: Design) -> tuple[Array, Array]:
    lift, df = np.linalg.norm(kernel) + 1, design.residual_df  # lifts P's axes above all others
    values, axes = np.linalg.eigh(kernel + lift * design.project(np.eye(len(kernel))))
    values = values[-df:] - lift
    values[values < FLAT * len(kernel)] = 0
    return values, axes[:, -df:]


def _of_landmarks(columns: Array, own: Array, samples_each: float) -> tuple[Array, Array]:
    """With P C = Q R, the eigenvalues are those of R W^-1 R', which is landmarks by landmarks."""
    own_values, own_axes = np.linalg.eigh(own - own.mean(axis=0))
    gram = columns.T @ columns
    jitter = JITTER * np.trace(gram) + FLAT**2
    turned = np.linalg.cholesky(gram + jitter * np.eye(len(gram))).T @ own_axes
    # Distances that are not Euclidean can leave an eigenvalue of W near zero by chance. So no axis
    # may carry more for each sample than it does for each landmark.
    sizes = np.abs(own_values)
    inverses = np.minimum(
        ratio(sizes > NEGLIGIBLE * sizes.max() + FLAT, sizes),
        samples_each * sizes / (turned**2).sum(axis=0),
    )
    right = (turned * np.copysign(inverses, own_values)).T
    values, axes = np.linalg.eigh(turned @ right)
    wanted = values > NEGLIGIBLE * values[-1] + FLAT
    return values[wanted], columns @ (own_axes @ (right @ (axes[:, wanted] / values[wanted])))
