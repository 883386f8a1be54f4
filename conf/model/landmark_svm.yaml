name: landmark_svm
about: a support vector machine on the distances to some training rows
estimator:
  classification: foldwise.estimators.LandmarkSVMClassifier
complexity: 55
simpler: {n_landmarks: low, C: low, gamma: low}
max_rows: 50000

C: 1
gamma: scale
n_landmarks: null

# It joins a search once the kernel SVM can no longer take every row.
search:
  - {grid: {C: [0.1, 1, 10], gamma: [0.1, 0.5], n_landmarks: [300]}, per_column: [gamma], min_rows: 12500, max_classes: 200}
