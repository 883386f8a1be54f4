name: forest
about: a random forest, the mean of many decision trees
estimator:
  classification: sklearn.ensemble.RandomForestClassifier
  regression: sklearn.ensemble.RandomForestRegressor
  count: sklearn.ensemble.RandomForestRegressor
preprocess: {scale: false}
complexity: 80
simpler: {n_estimators: low, max_depth: low, min_samples_leaf: high}

n_estimators: 100
max_depth: null
min_samples_leaf: 1
