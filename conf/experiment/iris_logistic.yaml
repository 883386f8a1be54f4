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
figures:
  lesson:
    picture: boundary_logistic_l1_ratio_0_multi_class_multinomial
    text: >-
      One softmax over all classes (multinomial) gives better probabilities than one model for
      each class against the rest (ovr). With the same penalty their losses are
      {logistic l1_ratio=0 multi_class=multinomial|cv} and
      {logistic l1_ratio=0 multi_class=ovr|cv} on held-out rows. The boundaries are straight.
