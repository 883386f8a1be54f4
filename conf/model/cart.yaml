name: cart
about: a decision tree of yes-or-no questions
estimator:
  classification: foldwise.estimators.CARTClassifier
  regression: foldwise.estimators.CARTRegressor
  count: foldwise.estimators.CARTRegressor
preprocess: {categories: native, scale: false}
readable: {leaves: 16}
complexity: 20
simpler: {max_depth: low, ccp_alpha: high, min_samples_leaf: high}

criterion: null # gini or entropy for classes; squared_error for numbers
max_depth: null
ccp_alpha: 0
min_samples_leaf: 1
min_samples_split: 2

search:
  - {grid: {max_depth: [1, 2, 3, 4, 5, 6, 8, 12], min_samples_leaf: [1]}, max_rows: 5000}
  - {grid: {max_depth: [1, 2, 3, 4, 5, 6, 8, 12], min_samples_leaf: [5]}, min_rows: 50, max_rows: 499}
  - {grid: {max_depth: [1, 2, 3, 4, 5, 6, 8, 12, 16], min_samples_leaf: [20]}, min_rows: 500}
