"""The fold changes, by dense matrices and a general root finder."""

import literal
import numpy as np
import pandas as pd
from scipy import optimize, special, stats
from small_study import inputs

COLUMNS = ["log2_fold_change", "log2_fold_change_low", "log2_fold_change_high"]


def literal_model(design, metadata, level=None):
    """The averaging matrix, X, the outcome's residual, and the indicators of clusters."""
    subject = metadata["subject"].to_numpy()
    subjects = (pd.unique(subject)[:, None] == subject) * 1.0
    adjusted = [*design.get("covariates", []), *filter(None, [design.get("strata")])]
    means = clusters = np.eye(len(metadata))
    if design["outcome"] == "dose":
        means, clusters = subjects / subjects.sum(axis=1, keepdims=True), np.eye(len(subjects))
    elif "cluster" in design:
        adjusted, clusters = [*adjusted, "subject"], subjects
    x, outcome = means @ literal.columns_of(metadata, adjusted), metadata[design["outcome"]]
    if level is None:
        a = means @ outcome.to_numpy() / inputs()["metadata"][design["outcome"]].std(ddof=0)
        return means, x, a - literal.hat(x) @ a, clusters
    a, b, eta = (outcome == level).to_numpy() * 1.0, literal.basis(x), np.zeros(len(x))
    for _ in range(40):
        fitted = special.expit(eta)
        weights = np.maximum(fitted * (1 - fitted), 1e-11)
        eta += b @ np.linalg.solve(b.T * weights @ b, b.T @ (a - fitted))
    return means, x, (a - fitted) * (np.abs(a - fitted) > 1e-6), clusters


def solved(y, u):
    """The slope, each unit's part, and the variance of the stand-in for a side without reads."""
    typical = np.array([u[u > 0].mean(), u[u < 0].mean()])
    least = y[(y > 0) & (u != 0)].min() / 2 * np.abs(typical).min()
    lacking = np.maximum(least - np.array([u @ (y * (u > 0)), -u @ (y * (u < 0))]), 0)
    y, u = np.r_[y, lacking / np.abs(typical)], np.r_[u, typical]
    slope = optimize.brentq(lambda b: u @ (y * np.exp(-b * u)), -80, 80)
    parts = y * np.exp(-slope * u) / (u**2 @ (y * np.exp(-slope * u)))
    return slope, parts[:-2], ((typical * parts[-2:]) ** 2).sum()


def literal_fold_change(shares, model, baseline=None):
    means, x, u, clusters = model
    if not (means @ shares)[u != 0].any():
        return [np.nan] * 3
    slope, parts, added = solved(means @ shares, u)
    masses = clusters @ (np.abs(u) * parts)
    if baseline is not None:
        theirs = solved(means @ baseline, u)
        slope, parts, added = slope - theirs[0], parts - theirs[1], added + theirs[2]
    p = np.eye(len(x)) - literal.hat(x)
    scores = u * (p @ parts)
    variance = (scores**2 / np.maximum(np.diag(p), 1e-9)).sum()
    variance = max(variance, ((clusters @ scores) ** 2).sum()) + added
    side = min((clusters @ each > 0).sum() for each in (u > 0, u < 0))
    df = max((masses**2).sum() ** 2 / (masses**4).sum(), 3, min(side / 10, 6))
    df = min(df, min(side, round(np.trace(p))) - 1 or np.nan)
    t = np.interp(df, np.arange(1, 201), stats.t.ppf(0.975, np.arange(1, 201)))
    return (slope + np.array([0, -t, t]) * np.sqrt(variance * (1 + 1 / df))) / np.log(2)
