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
figures:
  lesson:
    picture: residuals
    text: >-
      These counts vary {poisson|dispersion} times as much as a Poisson model allows. It predicts
      about as well as the negative binomial, at {poisson|cv} against {negative_binomial|cv}, but
      only the negative binomial's intervals are wide enough to believe.
