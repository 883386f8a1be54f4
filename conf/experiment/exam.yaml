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
