"""``SweepCV``: scikit-learn's grid search, with work shared among the candidates."""
