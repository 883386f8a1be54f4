name: boosting
about: gradient boosting, the sum of many small decision trees
estimator:
  classification: foldwise.estimators.BoostingClassifier
  regression: foldwise.estimators.BoostingRegressor
  count: foldwise.estimators.BoostingRegressor
preprocess: {categories: native, scale: false}
for_task: {count: {loss: poisson}}
standing: yardstick # it wins only by a lead that is more than noise
complexity: 90
simpler: {max_iter: low, max_leaf_nodes: low, learning_rate: low}

learning_rate: 0.1
max_iter: 100
max_leaf_nodes: 31
max_depth: null
min_samples_leaf: 20
l2_regularization: 0.0
max_features: 1.0
max_features_per_tree: 1.0
subsample: 1.0
extra_trees: false
linear_start: false # only the squared error uses it
category_smoothing: 2
min_samples_category: 5
monotonic_cst: null
loss: null
early_stopping: false # one fit scores every max_iter, and holds no rows out

if_wide: {max_features_per_tree: 0.25, max_bins: 31}

# Each grid is one setting, fitted once a fold. Settings differ so that a blend of them gains.
# A table of numbers or counts has no classes, so max_classes lets it through.
search:
  # Few rows: small trees.
  - grid: {max_iter: [12, 25, 50, 100, 200], learning_rate: [0.05], max_leaf_nodes: [6], min_samples_leaf: [5], max_features: [0.5], subsample: [0.8], linear_start: [true]}
    max_rows: 499
    max_classes: 5
  - grid: {max_iter: [12, 25, 50, 100, 200], learning_rate: [0.07], max_leaf_nodes: [8], min_samples_leaf: [3], extra_trees: [true], linear_start: [true]}
    max_rows: 499
    max_classes: 5
  # Drawn rows and columns; random thresholds. Longer runs and large trees suit a strong signal.
  - grid: {max_iter: [25, 50, 100, 200], learning_rate: [0.05], max_leaf_nodes: [16], min_samples_leaf: [5], max_features: [0.5], subsample: [0.8], linear_start: [true]}
    min_rows: 500
    max_rows: 19999
    max_classes: 2
  - grid: {max_iter: [25, 50, 100, 200], learning_rate: [0.07], max_leaf_nodes: [20], min_samples_leaf: [3], extra_trees: [true], linear_start: [true]}
    min_rows: 500
    max_rows: 19999
    max_classes: 2
  - grid: {max_iter: [400, 700], learning_rate: [0.05], max_leaf_nodes: [16], min_samples_leaf: [5], max_features: [0.5], subsample: [0.8], linear_start: [true]}
    min_rows: 500
    max_rows: 19999
    max_classes: 2
    reserve: true
  - grid: {max_iter: [400, 700], learning_rate: [0.07], max_leaf_nodes: [20], min_samples_leaf: [3], extra_trees: [true], linear_start: [true]}
    min_rows: 500
    max_rows: 19999
    max_classes: 2
    reserve: true
  - grid: {max_iter: [100, 200, 300], learning_rate: [0.06], max_leaf_nodes: [40], min_samples_leaf: [4], subsample: [0.8], category_smoothing: [10], min_samples_category: [20]}
    min_rows: 500
    max_rows: 19999
    max_classes: 2
    reserve: true
  # A round has a tree for each class, so fewer are needed.
  - grid: {max_iter: [25, 50, 100, 200], learning_rate: [0.05], max_leaf_nodes: [16], min_samples_leaf: [5], max_features: [0.5], subsample: [0.8]}
    min_rows: 500
    max_rows: 19999
    min_classes: 3
    max_classes: 5
  - grid: {max_iter: [25, 50, 100, 200], learning_rate: [0.07], max_leaf_nodes: [20], min_samples_leaf: [3], extra_trees: [true]}
    min_rows: 500
    max_rows: 19999
    min_classes: 3
    max_classes: 5
  # Many rows: larger trees and steps.
  - grid: {max_iter: [25, 50, 100, 200, 400], learning_rate: [0.08], max_leaf_nodes: [63], min_samples_leaf: [10], max_features: [0.7], subsample: [0.8], linear_start: [true]}
    min_rows: 20000
    max_rows: 99999
    max_classes: 2
  - grid: {max_iter: [25, 50, 100, 200, 400], learning_rate: [0.1], max_leaf_nodes: [63], min_samples_leaf: [5], extra_trees: [true], linear_start: [true]}
    min_rows: 20000
    max_rows: 99999
    max_classes: 2
  - grid: {max_iter: [25, 50, 100, 200], learning_rate: [0.08], max_leaf_nodes: [63], min_samples_leaf: [10], max_features: [0.7], subsample: [0.8]}
    min_rows: 20000
    max_rows: 99999
    min_classes: 3
    max_classes: 5
  - grid: {max_iter: [25, 50, 100, 200, 400], learning_rate: [0.15], max_leaf_nodes: [255], min_samples_leaf: [50], l2_regularization: [5], linear_start: [true], category_smoothing: [10], min_samples_category: [20]}
    min_rows: 100000
    max_classes: 2
  - grid: {max_iter: [25, 50, 100], learning_rate: [0.15], max_leaf_nodes: [255], min_samples_leaf: [50], l2_regularization: [5], category_smoothing: [10], min_samples_category: [20]}
    min_rows: 100000
    min_classes: 3
    max_classes: 5
  # Many classes: one cheap setting.
  - grid: {max_iter: [20, 40, 80, 160], learning_rate: [0.15], max_leaf_nodes: [12], min_samples_leaf: [5], max_features_per_tree: [0.5], extra_trees: [true], l2_regularization: [1]}
    min_classes: 6
    max_classes: 29
    max_rows: 19999
  - grid: {max_iter: [15, 30, 60], learning_rate: [0.2], max_leaf_nodes: [63], min_samples_leaf: [20], max_features_per_tree: [0.5], extra_trees: [false], l2_regularization: [1]}
    min_classes: 6
    max_classes: 29
    min_rows: 20000
  - grid: {max_iter: [15, 30, 60], learning_rate: [0.2], max_leaf_nodes: [6], min_samples_leaf: [5], max_features_per_tree: [0.5], extra_trees: [true], l2_regularization: [1]}
    min_classes: 30
    max_classes: 200
    max_rows: 19999
  - grid: {max_iter: [10, 20], learning_rate: [0.3], max_leaf_nodes: [16], min_samples_leaf: [5], max_features_per_tree: [0.5], extra_trees: [true], l2_regularization: [1]}
    min_classes: 30
    max_classes: 200
    min_rows: 20000
  - grid: {max_iter: [5, 10], learning_rate: [0.3], max_leaf_nodes: [6], min_samples_leaf: [5], max_features_per_tree: [0.5], extra_trees: [true], l2_regularization: [1]}
    min_classes: 201
