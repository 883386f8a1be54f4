name: negative_binomial
about: regression for counts that vary widely, in which each column multiplies the rate
estimator:
  count: foldwise.estimators.CountRegressor
preprocess: {categories: reference, scale: alpha}
readable: true
complexity: 11
simpler: {alpha: high}

family: negative_binomial
alpha: 0
fit_intercept: true
max_iter: null

search:
  - grid: {alpha: [0, 0.001, 0.01, 0.1, 1, 10]}
extend: [alpha]
