name: null
out: results
seed: 0
metric: auto
selection:
  rule: best
  allow_yardstick: false
  time_budget: null
  slice: []
figures:
  dpi: 110
  formats:
  - png
  extras: []
  panel_models: []
tracking:
  send_rows: false
  enabled: true
  experiment: null
conf_hash: 96f13ce5d2c43f0f
data_file: data
validation:
  folds: auto
  repeats: auto
  shuffle: true
  stratify: true
  assessment: auto
  test_size: 0.2
  copies: auto
engine:
  name: threads
  jobs: null
  address: null
  memory_mb: 256
  cache: true
model:
  families:
    dummy:
      name: dummy
      estimator:
        classification: sklearn.dummy.DummyClassifier
        regression: sklearn.dummy.DummyRegressor
        count: sklearn.dummy.DummyRegressor
      preprocess:
        categories: native
        scale: false
      standing: baseline
      complexity: 0
    linear:
      name: linear
      estimator:
        regression: foldwise.estimators.LeastSquaresRegressor
      preprocess:
        categories: reference
        scale: alpha
      complexity: 10
      simpler:
        degree: low
        alpha: high
      degree: 1
      alpha: 0
      l1_ratio: 0
      fit_intercept: true
      positive: false
      search:
      - grid:
          alpha:
          - 0
          - 0.01
          - 0.1
          - 1
          - 10
          - 100
          - 1000
          - 10000
    logistic:
      name: logistic
      estimator:
        classification: foldwise.estimators.LogisticClassifier
      preprocess:
        categories: reference
      complexity: 10
      simpler:
        degree: low
        C: low
      C: 1
      l1_ratio: 0
      degree: 1
      solver: auto
      multi_class: multinomial
      class_weight: null
      fit_intercept: true
      max_iter: null
      search:
      - grid:
          C:
          - 0.001
          - 0.01
          - 0.1
          - 1
          - 10
          - 100
          - 1000
      - grid:
          C:
          - 0.001
          - 0.01
          - 0.1
          - 1
          - 10
          - 100
          class_weight:
          - balanced
        metrics:
        - balanced_accuracy
        - f1
        - recall
    poisson:
      name: poisson
      estimator:
        count: foldwise.estimators.CountRegressor
      preprocess:
        categories: reference
        scale: alpha
      complexity: 10
      simpler:
        alpha: high
      family: poisson
      alpha: 0
      fit_intercept: true
      max_iter: null
      search:
      - grid:
          alpha:
          - 0
          - 0.001
          - 0.01
          - 0.1
          - 1
          - 10
    negative_binomial:
      name: negative_binomial
      estimator:
        count: foldwise.estimators.CountRegressor
      preprocess:
        categories: reference
        scale: alpha
      complexity: 11
      simpler:
        alpha: high
      family: negative_binomial
      alpha: 0
      fit_intercept: true
      max_iter: null
      search:
      - grid:
          alpha:
          - 0
          - 0.001
          - 0.01
          - 0.1
          - 1
          - 10
    polynomial:
      name: polynomial
      estimator:
        regression: foldwise.estimators.LeastSquaresRegressor
      preprocess:
        categories: reference
        scale: alpha
      complexity: 35
      simpler:
        degree: low
        alpha: high
      degree: null
      alpha: 0
      l1_ratio: 0
      fit_intercept: true
      positive: false
      max_rows: 100000
      search:
      - grid:
          degree:
          - 2
          alpha:
          - 0.001
          - 0.1
          - 1
          - 10
          - 100
          - 1000
        max_columns: 40
      - grid:
          degree:
          - 3
          alpha:
          - 0.001
          - 0.1
          - 1
          - 10
          - 100
          - 1000
        max_columns: 12
      - grid:
          degree:
          - 4
          - 5
          - 6
          alpha:
          - 0.001
          - 0.1
          - 1
          - 10
          - 100
          - 1000
        max_columns: 3
    linear_svm:
      name: linear_svm
      estimator:
        classification: foldwise.estimators.LinearSVMClassifier
      complexity: 15
      simpler:
        C: low
      max_rows: 200000
      C: 1
      class_weight: null
      search:
      - grid:
          C:
          - 0.001
          - 0.01
          - 0.1
          - 1
          - 10
    cart:
      name: cart
      estimator:
        classification: foldwise.estimators.CARTClassifier
        regression: foldwise.estimators.CARTRegressor
        count: foldwise.estimators.CARTRegressor
      preprocess:
        categories: native
        scale: false
      complexity: 20
      simpler:
        max_depth: low
        ccp_alpha: high
        min_samples_leaf: high
      criterion: null
      max_depth: null
      ccp_alpha: 0
      min_samples_leaf: 1
      min_samples_split: 2
      search:
      - grid:
          max_depth:
          - 1
          - 2
          - 3
          - 4
          - 5
          - 6
          - 8
          - 12
          min_samples_leaf:
          - 1
        max_rows: 5000
      - grid:
          max_depth:
          - 1
          - 2
          - 3
          - 4
          - 5
          - 6
          - 8
          - 12
          min_samples_leaf:
          - 5
        min_rows: 50
        max_rows: 499
      - grid:
          max_depth:
          - 1
          - 2
          - 3
          - 4
          - 5
          - 6
          - 8
          - 12
          - 16
          min_samples_leaf:
          - 20
        min_rows: 500
    c45:
      name: c45
      estimator:
        classification: foldwise.estimators.C45Classifier
      preprocess:
        categories: native
        scale: false
      complexity: 25
      simpler:
        max_depth: low
        confidence: low
        min_samples_leaf: high
      max_rows: 250000
      max_depth: null
      confidence: 0.25
      min_samples_leaf: 2
      prune: true
      search:
      - grid:
          confidence:
          - 0.05
          - 0.25
          - 0.5
          min_samples_leaf:
          - 2
        max_rows: 5000
      - grid:
          confidence:
          - 0.05
          - 0.25
          - 0.5
          min_samples_leaf:
          - 20
        min_rows: 500
    id3:
      name: id3
      estimator:
        classification: foldwise.estimators.ID3Classifier
      preprocess:
        categories: native
        scale: false
      complexity: 26
      simpler:
        max_depth: low
      max_rows: 250000
      max_depth: null
      search:
      - grid:
          max_depth:
          - 1
          - 2
          - 3
          - 4
          - 6
          - 8
    knn:
      name: knn
      estimator:
        classification: foldwise.estimators.KNNClassifier
        regression: foldwise.estimators.KNNRegressor
        count: foldwise.estimators.KNNRegressor
      complexity: 40
      simpler:
        n_neighbors: high
      max_rows: 50000
      n_neighbors: 5
      weights: uniform
      metric: euclidean
      search:
      - grid:
          n_neighbors:
          - 1
      - grid:
          n_neighbors:
          - 3
          weights:
          - uniform
          - distance
        min_rows: 6
      - grid:
          n_neighbors:
          - 5
          - 7
          weights:
          - uniform
          - distance
        min_rows: 14
      - grid:
          n_neighbors:
          - 11
          - 15
          weights:
          - uniform
          - distance
        min_rows: 40
      - grid:
          n_neighbors:
          - 21
          - 31
          weights:
          - uniform
          - distance
        min_rows: 100
      - grid:
          n_neighbors:
          - 51
          - 81
          weights:
          - uniform
          - distance
        min_rows: 500
    svm:
      name: svm
      estimator:
        classification: foldwise.estimators.SVMClassifier
        regression: foldwise.estimators.SVMRegressor
        count: foldwise.estimators.SVMRegressor
      preprocess:
        scale_target: true
      complexity: 50
      simpler:
        kernel: low
        degree: low
        C: low
        gamma: low
      max_rows: 10000
      kernel: rbf
      C: 1
      gamma: scale
      degree: 3
      coef0: null
      class_weight: null
      epsilon: null
      search:
      - grid:
          C:
          - 0.1
          - 1
          - 10
          gamma:
          - 0.1
          - 0.5
          - 2
        per_column:
        - gamma
      - grid:
          C:
          - 100
          gamma:
          - 0.1
          - 0.5
          - 2
        per_column:
        - gamma
        max_rows: 2000
      - grid:
          C:
          - 0.1
          - 1
          - 10
          gamma:
          - 0.1
          - 0.5
          - 2
          class_weight:
          - balanced
        per_column:
        - gamma
        metrics:
        - balanced_accuracy
        - f1
        - recall
    landmark_svm:
      name: landmark_svm
      estimator:
        classification: foldwise.estimators.LandmarkSVMClassifier
      complexity: 55
      simpler:
        n_landmarks: low
        C: low
        gamma: low
      max_rows: 50000
      C: 1
      gamma: scale
      n_landmarks: null
      search:
      - grid:
          C:
          - 0.1
          - 1
          - 10
          gamma:
          - 0.1
          - 0.5
          n_landmarks:
          - 300
        per_column:
        - gamma
        min_rows: 12500
    boosting:
      name: boosting
      estimator:
        classification: sklearn.ensemble.HistGradientBoostingClassifier
        regression: sklearn.ensemble.HistGradientBoostingRegressor
        count: sklearn.ensemble.HistGradientBoostingRegressor
      preprocess:
        categories: native
        scale: false
      standing: yardstick
      complexity: 90
      simpler:
        max_iter: low
        max_leaf_nodes: low
        learning_rate: low
      learning_rate: 0.1
      max_iter: 100
      max_leaf_nodes: 31
      min_samples_leaf: 20
      loss: null
      early_stopping: false
      search:
      - grid:
          max_iter:
          - 50
          max_leaf_nodes:
          - 4
          min_samples_leaf:
          - 5
        max_rows: 499
      - grid:
          max_iter:
          - 80
          max_leaf_nodes:
          - 10
        min_rows: 500
        max_rows: 19999
      - grid:
          max_iter:
          - 100
        min_rows: 20000
  tune: true
  only: []
data:
  builtin: iris
  path: null
  target: species
  task: null
  group: null
  time: null
  exposure: null
  positive: null
  drop: []
  features: []
  types: {}
  sheet: null
  separator: null
  encoding: null
  header: null
  skip_rows: null
  decimal: null
  day_first: null
  missing: []
  labels: []
