name: id3
about: a decision tree
estimator:
  classification: foldwise.estimators.ID3Classifier
preprocess: {categories: native, scale: false}
readable: {leaves: 16}
complexity: 26
simpler: {max_depth: low}
max_rows: 250000

max_depth: null

search:
  - grid: {max_depth: [1, 2, 3, 4, 6, 8]}
