name: logistic
about: logistic regression, which adds up a weight for each column
estimator:
  classification: foldwise.estimators.LogisticClassifier
preprocess: {categories: reference}
readable: {degree: 1}
complexity: 10
simpler: {degree: low, C: low}

C: 1 # inf: no penalty, which gives standard errors
l1_ratio: 0
degree: 1
solver: auto # or gd, tnc
multi_class: multinomial # or ovr
class_weight: null
fit_intercept: true
max_iter: null

search:
  - {grid: {C: [0.001, 0.01, 0.1, 1, 10, 100, 1000]}, max_classes: 200}
  - {grid: {C: [0.1, 1, 10]}, min_classes: 201}
  - {grid: {C: [0.01, 0.1, 1], preprocess.scaler: [rank]}, needs: [skewed_columns]}
extend: [C]
