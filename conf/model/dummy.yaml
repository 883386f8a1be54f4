# The floor: it ignores every column.
name: dummy
estimator:
  classification: sklearn.dummy.DummyClassifier
  regression: sklearn.dummy.DummyRegressor
  count: sklearn.dummy.DummyRegressor
preprocess: {categories: native, scale: false}
standing: baseline
complexity: 0
