name: knn
about: nearest neighbours, which goes by the most similar training rows
estimator:
  classification: foldwise.estimators.KNNClassifier
  regression: foldwise.estimators.KNNRegressor
  count: foldwise.estimators.KNNRegressor
complexity: 40
simpler: {n_neighbors: high}
max_rows: 50000

n_neighbors: 5
weights: uniform # or distance
metric: euclidean # or manhattan

search:
  - grid: {n_neighbors: [1]}
  - {grid: {n_neighbors: [3], weights: [uniform, distance]}, min_rows: 6}
  - {grid: {n_neighbors: [5, 7], weights: [uniform, distance]}, min_rows: 14}
  - {grid: {n_neighbors: [11, 15], weights: [uniform, distance]}, min_rows: 40}
  - {grid: {n_neighbors: [21, 31], weights: [uniform, distance]}, min_rows: 100}
  - {grid: {n_neighbors: [51, 81], weights: [uniform, distance]}, min_rows: 500}
  - {grid: {n_neighbors: [7, 21], weights: [distance], preprocess.scaler: [rank]}, needs: [skewed_columns], min_rows: 100}
  - {grid: {n_neighbors: [7, 21], weights: [distance], preprocess.categories: [target]}, needs: [categories], min_rows: 500}
extend: [n_neighbors]
