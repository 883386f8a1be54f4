# @package _global_
# Logistic regression by three solvers, on generated exam scores or on data.path=FILE.
defaults:
  - override /data: exam
  - override /model: logistic
  - override /validation: textbook
name: exam
metric: accuracy
model:
  postprocess: {calibration: none} # the lesson is about its own probabilities
  preprocess: {scale: false}
  C: .inf
  solver: [auto, tnc, gd]
validation:
  folds: 5
figures:
  lesson:
    picture: loss
    text: >-
      Three solvers start at zero and go down the same cost. Gradient descent follows the slope
      alone, and takes {logistic C=inf solver=gd|iterations} steps. Truncated Newton takes
      {logistic C=inf solver=tnc|iterations} and the default solver
      {logistic C=inf solver=auto|iterations}, since they also use the curvature.
