# FIRST DRAFT, not yet tuned
name: boosting
about: gradient boosting, the sum of many small decision trees
estimator:
  classification: foldwise.estimators.BoostingClassifier
  regression: foldwise.estimators.BoostingRegressor
  count: foldwise.estimators.BoostingRegressor
preprocess: {categories: native, scale: false}
for_task: {count: {loss: poisson}}
standing: yardstick
complexity: 90
simpler: {max_iter: low, max_leaf_nodes: low, learning_rate: low}
learning_rate: 0.1
max_iter: 100
max_leaf_nodes: 31
min_samples_leaf: 20
loss: null
early_stopping: false
extra_trees: false
search:
  - grid: {max_iter: [50, 100, 200, 400], max_leaf_nodes: [8], learning_rate: [0.05], extra_trees: [false, true]}
