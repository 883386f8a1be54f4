# In a search it is a yardstick: it shows what the readable models give up, but does not win.
name: boosting
estimator:
  classification: sklearn.ensemble.HistGradientBoostingClassifier
  regression: sklearn.ensemble.HistGradientBoostingRegressor
  count: sklearn.ensemble.HistGradientBoostingRegressor
preprocess: {categories: native, scale: false}
standing: yardstick
complexity: 90
simpler: {max_iter: low, max_leaf_nodes: low, learning_rate: low}

learning_rate: 0.1
max_iter: 100
max_leaf_nodes: 31
min_samples_leaf: 20
loss: null
early_stopping: false # its own random split would ignore groups and time

search:
  - {grid: {max_iter: [50], max_leaf_nodes: [4], min_samples_leaf: [5]}, max_rows: 499}
  - {grid: {max_iter: [80], max_leaf_nodes: [10]}, min_rows: 500, max_rows: 19999}
  - {grid: {max_iter: [100]}, min_rows: 20000}
