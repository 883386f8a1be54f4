name: linear
estimator:
  regression: foldwise.estimators.LeastSquaresRegressor
preprocess: {categories: reference, scale: alpha}
complexity: 10
simpler: {degree: low, alpha: high}

degree: 1
alpha: 0
l1_ratio: 0 # 0 is ridge, 1 is lasso
fit_intercept: true
positive: false

search:
  - grid: {alpha: [0, 0.01, 0.1, 1, 10, 100, 1000, 10000]}
