name: null
out: results
seed: 0
metric: auto
selection:
  rule: best
  allow_yardstick: true
  costs: null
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
conf_hash: f6eb7e4a9fe04131
data_file: data
validation:
  folds: auto
  repeats: auto
  shuffle: true
  stratify: true
  assessment: auto
  test_size: 0.2
  copies: auto
  stable: true
engine:
  name: auto
  jobs: null
  address: null
  memory_mb: 256
  cache: true
model:
  families:
    dummy:
      name: dummy
      about: always the same guess
      estimator:
        classification: foldwise.estimators.baseline.BaselineClassifier
        regression: foldwise.estimators.baseline.BaselineRegressor
        count: foldwise.estimators.baseline.BaselineRegressor
      preprocess:
        categories: native
        scale: false
      standing: baseline
      complexity: 0
    linear:
      name: linear
      about: least squares, a weighted sum of the columns
      estimator:
        regression: foldwise.estimators.LeastSquaresRegressor
      preprocess:
        categories: reference
        scale: alpha
      readable:
        degree: 1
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
      - grid:
          alpha:
          - 0
          - 10
          - 100
          preprocess.target:
          - log
          - sqrt
        needs:
        - skewed_target
      - grid:
          alpha:
          - 1
          - 100
          preprocess.scaler:
          - rank
        needs:
        - skewed_columns
      extend:
      - alpha
    logistic:
      name: logistic
      about: logistic regression, which adds up a weight for each column
      estimator:
        classification: foldwise.estimators.LogisticClassifier
      preprocess:
        categories: reference
      readable:
        degree: 1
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
        max_classes: 200
      - grid:
          C:
          - 0.1
          - 1
          - 10
        min_classes: 201
      - grid:
          C:
          - 0.01
          - 0.1
          - 1
          preprocess.scaler:
          - rank
        needs:
        - skewed_columns
      extend:
      - C
    poisson:
      name: poisson
      about: Poisson regression, in which each column multiplies the rate
      estimator:
        count: foldwise.estimators.CountRegressor
      preprocess:
        categories: reference
        scale: alpha
      readable: true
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
      extend:
      - alpha
    negative_binomial:
      name: negative_binomial
      about: regression for counts that vary widely, in which each column multiplies
        the rate
      estimator:
        count: foldwise.estimators.CountRegressor
      preprocess:
        categories: reference
        scale: alpha
      readable: true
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
      extend:
      - alpha
    polynomial:
      name: polynomial
      about: least squares on powers and products of the columns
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
      extend:
      - alpha
    additive:
      name: additive
      about: an additive model, which adds up simple curves of the columns
      estimator:
        classification: foldwise.estimators.AdditiveClassifier
        regression: foldwise.estimators.AdditiveRegressor
        count: foldwise.estimators.AdditiveRegressor
      for_task:
        count:
          loss: poisson
      preprocess:
        categories: native
        scale: false
      complexity: 30
      readable:
        pairs: 10
      simpler:
        pairs: low
      pairs: 10
      monotonic_cst: null
      search:
      - grid:
          pairs:
          - 0
          - 10
        max_classes: 200
      - grid:
          pairs:
          - 30
        min_rows: 500
        max_classes: 10
        reserve: true
    linear_svm:
      name: linear_svm
      about: a support vector machine with a straight boundary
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
        max_classes: 200
      extend:
      - C
    cart:
      name: cart
      about: a decision tree of yes-or-no questions
      estimator:
        classification: foldwise.estimators.CARTClassifier
        regression: foldwise.estimators.CARTRegressor
        count: foldwise.estimators.CARTRegressor
      preprocess:
        categories: native
        scale: false
      readable:
        leaves: 16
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
      about: a pruned decision tree
      estimator:
        classification: foldwise.estimators.C45Classifier
      preprocess:
        categories: native
        scale: false
      readable:
        leaves: 16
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
      about: a decision tree
      estimator:
        classification: foldwise.estimators.ID3Classifier
      preprocess:
        categories: native
        scale: false
      readable:
        leaves: 16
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
      about: nearest neighbours, which goes by the most similar training rows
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
      - grid:
          n_neighbors:
          - 7
          - 21
          weights:
          - distance
          preprocess.scaler:
          - rank
        needs:
        - skewed_columns
        min_rows: 100
      - grid:
          n_neighbors:
          - 7
          - 21
          weights:
          - distance
          preprocess.categories:
          - target
        needs:
        - categories
        min_rows: 500
      extend:
      - n_neighbors
    svm:
      name: svm
      about: a support vector machine, which rests on the rows that are hardest to
        predict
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
        max_classes: 200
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
        max_classes: 200
      - grid:
          C:
          - 1
          gamma:
          - 0.1
          - 0.5
          preprocess.scaler:
          - rank
        per_column:
        - gamma
        needs:
        - skewed_columns
        max_classes: 200
      - grid:
          C:
          - 1
          gamma:
          - 0.1
          - 0.5
          preprocess.target:
          - log
        per_column:
        - gamma
        needs:
        - skewed_target
      extend:
      - C
      - gamma
    landmark_svm:
      name: landmark_svm
      about: a support vector machine on the distances to some training rows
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
        max_classes: 200
    boosting:
      name: boosting
      about: gradient boosting, the sum of many small decision trees
      estimator:
        classification: foldwise.estimators.BoostingClassifier
        regression: foldwise.estimators.BoostingRegressor
        count: foldwise.estimators.BoostingRegressor
      preprocess:
        categories: native
        scale: false
      for_task:
        count:
          loss: poisson
      standing: yardstick
      complexity: 90
      simpler:
        max_iter: low
        max_leaf_nodes: low
        learning_rate: low
      learning_rate: 0.1
      max_iter: 100
      max_leaf_nodes: 31
      max_depth: null
      min_samples_leaf: 20
      l2_regularization: 0.0
      max_features: 1.0
      max_features_per_tree: 1.0
      subsample: 1.0
      extra_trees: false
      linear_start: false
      category_smoothing: 2
      min_samples_category: 5
      monotonic_cst: null
      loss: null
      early_stopping: false
      if_wide:
        max_features_per_tree: 0.25
        max_bins: 31
      search:
      - grid:
          max_iter:
          - 12
          - 25
          - 50
          - 100
          - 200
          learning_rate:
          - 0.05
          max_leaf_nodes:
          - 6
          min_samples_leaf:
          - 5
          max_features:
          - 0.5
          subsample:
          - 0.8
          linear_start:
          - true
        max_rows: 499
        max_classes: 5
      - grid:
          max_iter:
          - 12
          - 25
          - 50
          - 100
          - 200
          learning_rate:
          - 0.07
          max_leaf_nodes:
          - 8
          min_samples_leaf:
          - 3
          extra_trees:
          - true
          linear_start:
          - true
        max_rows: 499
        max_classes: 5
      - grid:
          max_iter:
          - 25
          - 50
          - 100
          - 200
          learning_rate:
          - 0.05
          max_leaf_nodes:
          - 16
          min_samples_leaf:
          - 5
          max_features:
          - 0.5
          subsample:
          - 0.8
          linear_start:
          - true
        min_rows: 500
        max_rows: 19999
        max_classes: 2
      - grid:
          max_iter:
          - 25
          - 50
          - 100
          - 200
          learning_rate:
          - 0.07
          max_leaf_nodes:
          - 20
          min_samples_leaf:
          - 3
          extra_trees:
          - true
          linear_start:
          - true
        min_rows: 500
        max_rows: 19999
        max_classes: 2
      - grid:
          max_iter:
          - 400
          - 700
          learning_rate:
          - 0.05
          max_leaf_nodes:
          - 16
          min_samples_leaf:
          - 5
          max_features:
          - 0.5
          subsample:
          - 0.8
          linear_start:
          - true
        min_rows: 500
        max_rows: 19999
        max_classes: 2
        reserve: true
      - grid:
          max_iter:
          - 400
          - 700
          learning_rate:
          - 0.07
          max_leaf_nodes:
          - 20
          min_samples_leaf:
          - 3
          extra_trees:
          - true
          linear_start:
          - true
        min_rows: 500
        max_rows: 19999
        max_classes: 2
        reserve: true
      - grid:
          max_iter:
          - 100
          - 200
          - 300
          learning_rate:
          - 0.06
          max_leaf_nodes:
          - 40
          min_samples_leaf:
          - 4
          subsample:
          - 0.8
          category_smoothing:
          - 10
          min_samples_category:
          - 20
        min_rows: 500
        max_rows: 19999
        max_classes: 2
        reserve: true
      - grid:
          max_iter:
          - 25
          - 50
          - 100
          - 200
          learning_rate:
          - 0.05
          max_leaf_nodes:
          - 16
          min_samples_leaf:
          - 5
          max_features:
          - 0.5
          subsample:
          - 0.8
        min_rows: 500
        max_rows: 19999
        min_classes: 3
        max_classes: 5
      - grid:
          max_iter:
          - 25
          - 50
          - 100
          - 200
          learning_rate:
          - 0.07
          max_leaf_nodes:
          - 20
          min_samples_leaf:
          - 3
          extra_trees:
          - true
        min_rows: 500
        max_rows: 19999
        min_classes: 3
        max_classes: 5
      - grid:
          max_iter:
          - 25
          - 50
          - 100
          - 200
          - 400
          learning_rate:
          - 0.08
          max_leaf_nodes:
          - 63
          min_samples_leaf:
          - 10
          max_features:
          - 0.7
          subsample:
          - 0.8
          linear_start:
          - true
        min_rows: 20000
        max_rows: 99999
        max_classes: 2
      - grid:
          max_iter:
          - 25
          - 50
          - 100
          - 200
          - 400
          learning_rate:
          - 0.1
          max_leaf_nodes:
          - 63
          min_samples_leaf:
          - 5
          extra_trees:
          - true
          linear_start:
          - true
        min_rows: 20000
        max_rows: 99999
        max_classes: 2
      - grid:
          max_iter:
          - 25
          - 50
          - 100
          - 200
          learning_rate:
          - 0.08
          max_leaf_nodes:
          - 63
          min_samples_leaf:
          - 10
          max_features:
          - 0.7
          subsample:
          - 0.8
        min_rows: 20000
        max_rows: 99999
        min_classes: 3
        max_classes: 5
      - grid:
          max_iter:
          - 25
          - 50
          - 100
          - 200
          - 400
          learning_rate:
          - 0.15
          max_leaf_nodes:
          - 255
          min_samples_leaf:
          - 50
          l2_regularization:
          - 5
          linear_start:
          - true
          category_smoothing:
          - 10
          min_samples_category:
          - 20
        min_rows: 100000
        max_classes: 2
      - grid:
          max_iter:
          - 25
          - 50
          - 100
          learning_rate:
          - 0.15
          max_leaf_nodes:
          - 255
          min_samples_leaf:
          - 50
          l2_regularization:
          - 5
          category_smoothing:
          - 10
          min_samples_category:
          - 20
        min_rows: 100000
        min_classes: 3
        max_classes: 5
      - grid:
          max_iter:
          - 20
          - 40
          - 80
          - 160
          learning_rate:
          - 0.15
          max_leaf_nodes:
          - 12
          min_samples_leaf:
          - 5
          max_features_per_tree:
          - 0.5
          extra_trees:
          - true
          l2_regularization:
          - 1
        min_classes: 6
        max_classes: 29
        max_rows: 19999
      - grid:
          max_iter:
          - 15
          - 30
          - 60
          learning_rate:
          - 0.2
          max_leaf_nodes:
          - 63
          min_samples_leaf:
          - 20
          max_features_per_tree:
          - 0.5
          extra_trees:
          - false
          l2_regularization:
          - 1
        min_classes: 6
        max_classes: 29
        min_rows: 20000
      - grid:
          max_iter:
          - 15
          - 30
          - 60
          learning_rate:
          - 0.2
          max_leaf_nodes:
          - 6
          min_samples_leaf:
          - 5
          max_features_per_tree:
          - 0.5
          extra_trees:
          - true
          l2_regularization:
          - 1
        min_classes: 30
        max_classes: 200
        max_rows: 19999
      - grid:
          max_iter:
          - 10
          - 20
          learning_rate:
          - 0.3
          max_leaf_nodes:
          - 16
          min_samples_leaf:
          - 5
          max_features_per_tree:
          - 0.5
          extra_trees:
          - true
          l2_regularization:
          - 1
        min_classes: 30
        max_classes: 200
        min_rows: 20000
      - grid:
          max_iter:
          - 5
          - 10
          learning_rate:
          - 0.3
          max_leaf_nodes:
          - 6
          min_samples_leaf:
          - 5
          max_features_per_tree:
          - 0.5
          extra_trees:
          - true
          l2_regularization:
          - 1
        min_classes: 201
  tune: true
  blend: true
  only: []
data:
  builtin: iris
  path: null
  target: species
  task: null
  group: null
  time: null
  exposure: null
  weight: null
  by: []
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
  strip: []
