name: svm
about: a support vector machine, which rests on the rows that are hardest to predict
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

# It has a machine for each pair of classes.
search:
  - {grid: {C: [0.1, 1, 10], gamma: [0.1, 0.5, 2]}, per_column: [gamma], max_classes: 200}
  - {grid: {C: [100], gamma: [0.1, 0.5, 2]}, per_column: [gamma], max_rows: 2000, max_classes: 200}
  - {grid: {C: [1], gamma: [0.1, 0.5], preprocess.scaler: [rank]}, per_column: [gamma], needs: [skewed_columns], max_classes: 200}
  - {grid: {C: [1], gamma: [0.1, 0.5], preprocess.target: [log]}, per_column: [gamma], needs: [skewed_target]}
extend: [C, gamma]
