name: svm
estimator:
  classification: foldwise.estimators.SVMClassifier
  regression: foldwise.estimators.SVMRegressor
  count: foldwise.estimators.SVMRegressor
preprocess: {scale_target: true}
complexity: 50
simpler: {kernel: low, degree: low, C: low, gamma: low}
max_rows: 10000

kernel: rbf # or linear, poly
C: 1
gamma: scale
degree: 3
coef0: null
class_weight: null
epsilon: null

search:
  - {grid: {C: [0.1, 1, 10], gamma: [0.1, 0.5, 2]}, per_column: [gamma]}
  - {grid: {C: [100], gamma: [0.1, 0.5, 2]}, per_column: [gamma], max_rows: 2000}
  - grid: {C: [0.1, 1, 10], gamma: [0.1, 0.5, 2], class_weight: [balanced]}
    per_column: [gamma]
    metrics: [balanced_accuracy, f1, recall]
