"""Seeded, correlated and ill-conditioned problems, and each model's objective written afresh."""

import numpy as np
from scipy.special import expit, log_softmax
from scipy.stats import nbinom, poisson
from sklearn.preprocessing import PolynomialFeatures, scale

from foldwise.estimators import LeastSquaresRegressor, LogisticClassifier

KINDS = ["correlated", "near copies", "raw units", "indicators", "heavy tails", "wide"]


def hard_problem(seed):
    """Return columns, a signal of unit spread, weights, and a generator for the target."""
    random, kind = np.random.default_rng(seed), KINDS[seed % len(KINDS)]
    n_rows, n_features = random.choice([40, 150, 600]), random.integers(2, 9)
    if kind == "wide":
        n_rows, n_features = 25, random.choice([30, 70])
    X = random.normal(size=(n_rows, 2)) @ random.normal(size=(2, n_features))
    X += random.normal(size=X.shape) * random.choice([0.3, 0.03])
    if kind == "near copies":
        X[:, -1] = X[:, 0] + 10.0 ** -random.integers(3, 8) * random.normal(size=n_rows)
    elif kind == "indicators":
        X[:, 1:] = X[:, 1:] > np.quantile(X[:, 1:], random.uniform(0.5, 0.95), axis=0)
    elif kind == "heavy tails":
        X = np.exp(1.5 * scale(X))
    X = scale(X)
    signal = scale(X @ random.normal(size=n_features)).clip(-3, 3)
    if kind == "raw units":
        X = (X + random.choice([0, 3, 100], n_features)) * 10.0 ** random.integers(
            -3, 5, n_features
        )
    weights = random.lognormal(size=n_rows) if random.random() < 0.5 else np.ones(n_rows)
    return X, signal, weights, random


def numbers(seed):
    X, signal, weights, random = hard_problem(seed)
    noise = random.normal(size=len(X)) * random.choice([0.01, 1])
    return X, (signal + np.sin(2 * signal) + noise) * random.choice([1, 1e4]), weights


def classes(seed, n_classes):
    X, signal, weights, random = hard_problem(seed)
    latent = signal * random.choice([1, 8]) + random.logistic(size=len(X))
    cuts = np.quantile(latent, np.arange(1, n_classes) / n_classes * random.choice([1, 0.3]))
    return X, np.searchsorted(cuts, latent), weights


def counts(seed):
    X, signal, weights, random = hard_problem(seed)
    theta = random.choice([0.3, 3, 1000])
    means = random.choice([0.5, 10, 3000]) * np.exp(signal) * random.gamma(theta, 1 / theta, len(X))
    return X, random.poisson(means).astype(float), weights


def monomials(X, degree):
    return PolynomialFeatures(degree, include_bias=False).fit_transform(X)


def strengths(model, total):
    """Return the L1 and L2 penalties on the mean cost."""
    if isinstance(model, LogisticClassifier):
        strength = 1 / (model.C * total)
    elif isinstance(model, LeastSquaresRegressor) and not model.l1_ratio:
        strength = model.alpha / total
    else:
        strength = model.alpha
    return strength * model.l1_ratio, strength * (1 - model.l1_ratio)


def row_costs(model, scores, y):
    """Return each row's cost and its slope in each score."""
    if isinstance(model, LeastSquaresRegressor):
        return (scores[:, 0] - y) ** 2 / 2, scores - y[:, None]
    if isinstance(model, LogisticClassifier):
        if scores.shape[1] > 1 and model.multi_class == "multinomial":
            logs, truth = log_softmax(scores, axis=1), np.eye(scores.shape[1])[y]
            return -(logs * truth).sum(axis=1), np.exp(logs) - truth
        truth = np.eye(y.max() + 1)[y][:, -scores.shape[1] :]
        return (np.logaddexp(0, scores) - truth * scores).sum(axis=1), expit(scores) - truth
    means, theta = np.exp(scores[:, 0]), model.theta_
    if np.isinf(theta):
        return -poisson.logpmf(y, means), (means - y)[:, None]
    cost = -nbinom.logpmf(y, theta, theta / (theta + means))
    return cost, ((means - y) / (1 + means / theta))[:, None]


def objective(model, terms, y, weights, solution=None):
    """The objective of ``model``, at its own coefficients or at those of another ``solution``."""
    solution = model if solution is None else solution
    w, (l1, l2) = np.atleast_2d(solution.coef_), strengths(model, weights.sum())
    costs = row_costs(model, terms @ w.T + solution.intercept_, y)[0]
    return np.average(costs, weights=weights) + l1 * np.abs(w).sum() + l2 * np.sum(w**2) / 2


def violation(model, terms, y, weights):
    """The largest breach of the Karush-Kuhn-Tucker conditions, for standardised terms."""
    w, (l1, l2) = np.atleast_2d(model.coef_), strengths(model, weights.sum())
    shares = weights / weights.sum()
    slopes = row_costs(model, terms @ w.T + model.intercept_, y)[1] * shares[:, None]
    centred = terms - shares @ terms
    slope = slopes.T @ centred + l2 * w
    low = -np.inf if getattr(model, "positive", False) else -l1
    breach = slope - np.where(w, -l1 * np.sign(w), np.clip(slope, -l1, -low))
    if isinstance(model, LeastSquaresRegressor):
        unit, curvature = y.std(), 1
    elif isinstance(model, LogisticClassifier):
        unit = curvature = 0.25
    else:
        unit = curvature = shares @ y / (1 + shares @ y / model.theta_)
    spread = np.sqrt(shares @ centred**2 + l2 / curvature).clip(1e-12)
    return max(np.abs(breach / spread).max(), np.abs(slopes.sum(axis=0)).max()) / unit
