name: negative_binomial
estimator:
  count: foldwise.estimators.CountRegressor
preprocess: {categories: reference, scale: alpha}
complexity: 11
simpler: {alpha: high}

family: negative_binomial
alpha: 0
fit_intercept: true
max_iter: null

search:
  - grid: {alpha: [0, 0.001, 0.01, 0.1, 1, 10]}
