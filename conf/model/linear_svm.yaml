name: linear_svm
about: a support vector machine with a straight boundary
estimator:
  classification: foldwise.estimators.LinearSVMClassifier
complexity: 15
simpler: {C: low}
max_rows: 200000

C: 1
class_weight: null

search:
  - {grid: {C: [0.001, 0.01, 0.1, 1, 10]}, max_classes: 200}
extend: [C]
