# The floor: it ignores every column.
name: dummy
about: always the same guess
estimator:
  classification: foldwise.estimators.baseline.BaselineClassifier
  regression: foldwise.estimators.baseline.BaselineRegressor
  count: foldwise.estimators.baseline.BaselineRegressor
preprocess: {categories: native, scale: false}
standing: baseline
complexity: 0
