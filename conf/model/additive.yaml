name: additive
about: an additive model, which adds up simple curves of the columns
estimator:
  classification: foldwise.estimators.AdditiveClassifier
  regression: foldwise.estimators.AdditiveRegressor
  count: foldwise.estimators.AdditiveRegressor
for_task: {count: {loss: poisson}}
preprocess: {categories: native, scale: false}
complexity: 30
readable: {pairs: 10}
simpler: {pairs: low}

pairs: 10
monotonic_cst: null # such as {income: increasing, debt: decreasing}

search:
  - {grid: {pairs: [0, 10]}, max_classes: 200}
  - {grid: {pairs: [30]}, min_rows: 500, max_classes: 10, reserve: true}
