# Every family that suits the task, each tuned over the `search` in its own file.
defaults:
  - dummy@families.dummy
  - linear@families.linear
  - logistic@families.logistic
  - poisson@families.poisson
  - negative_binomial@families.negative_binomial
  - polynomial@families.polynomial
  - additive@families.additive
  - linear_svm@families.linear_svm
  - cart@families.cart
  - c45@families.c45
  - id3@families.id3
  - knn@families.knn
  - svm@families.svm
  - landmark_svm@families.landmark_svm
  - boosting@families.boosting
  - _self_
tune: true
blend: true # also try a weighted mean of the best
only: [] # a shorter list, such as [logistic, svm]
families:
  polynomial: {degree: null} # left to the search
