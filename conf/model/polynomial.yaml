name: polynomial
about: least squares on powers and products of the columns
estimator:
  regression: foldwise.estimators.LeastSquaresRegressor
preprocess: {categories: reference, scale: alpha}
complexity: 35
simpler: {degree: low, alpha: high}

degree: 2
alpha: 0
l1_ratio: 0 # 0 is ridge, 1 is lasso
fit_intercept: true
positive: false

max_rows: 100000
search:
  - {grid: {degree: [2], alpha: [0.001, 0.1, 1, 10, 100, 1000]}, max_columns: 40}
  - {grid: {degree: [3], alpha: [0.001, 0.1, 1, 10, 100, 1000]}, max_columns: 12}
  - {grid: {degree: [4, 5, 6], alpha: [0.001, 0.1, 1, 10, 100, 1000]}, max_columns: 3}
extend: [alpha]
