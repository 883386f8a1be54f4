# @package _global_
# Visits to the doctor vary far more than a Poisson model allows.
defaults:
  - /model@model.families.poisson: poisson
  - /model@model.families.negative_binomial: negative_binomial
  - override /data: rand_health
  - override /model: listed
  - override /validation: textbook
name: counts
metric: deviance
validation:
  folds: 5
