# @package _global_
# Several classes: one softmax or one model a class, with L2, elastic-net and L1 penalties.
defaults:
  - override /data: iris
  - override /model: logistic
  - override /validation: holdout
name: iris_logistic
metric: log_loss
model:
  postprocess: {calibration: none} # the lesson is about its own probabilities
  multi_class: [multinomial, ovr]
  l1_ratio: [0, 0.5, 1]
validation:
  test_size: 0.25
  stable: false
