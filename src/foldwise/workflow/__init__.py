"""A model as its steps: preprocessing, target transform, estimator and post-processing."""
