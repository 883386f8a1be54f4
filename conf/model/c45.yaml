name: c45
about: a pruned decision tree
estimator:
  classification: foldwise.estimators.C45Classifier
preprocess: {categories: native, scale: false}
readable: {leaves: 16}
complexity: 25
simpler: {max_depth: low, confidence: low, min_samples_leaf: high}
max_rows: 250000

max_depth: null
confidence: 0.25
min_samples_leaf: 2
prune: true

search:
  - {grid: {confidence: [0.05, 0.25, 0.5], min_samples_leaf: [2]}, max_rows: 5000}
  - {grid: {confidence: [0.05, 0.25, 0.5], min_samples_leaf: [20]}, min_rows: 500}
