name: poisson
about: Poisson regression, in which each column multiplies the rate
estimator:
  count: foldwise.estimators.CountRegressor
preprocess: {categories: reference, scale: alpha}
readable: true
complexity: 10
simpler: {alpha: high}

family: poisson
alpha: 0
fit_intercept: true
max_iter: null

search:
  - grid: {alpha: [0, 0.001, 0.01, 0.1, 1, 10]}
extend: [alpha]
