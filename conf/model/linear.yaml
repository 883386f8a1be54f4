name: linear
about: least squares, a weighted sum of the columns
estimator:
  regression: foldwise.estimators.LeastSquaresRegressor
preprocess: {categories: reference, scale: alpha}
readable: {degree: 1}
complexity: 10
simpler: {degree: low, alpha: high}

degree: 1
alpha: 0
l1_ratio: 0 # 0 is ridge, 1 is lasso
fit_intercept: true
positive: false

search:
  - grid: {alpha: [0, 0.01, 0.1, 1, 10, 100, 1000, 10000]}
  - {grid: {alpha: [0, 10, 100], preprocess.target: [log, sqrt]}, needs: [skewed_target]}
  - {grid: {alpha: [1, 100], preprocess.scaler: [rank]}, needs: [skewed_columns]}
extend: [alpha]
