# @package _global_
# Under- and overfitting: polynomials of three degrees through a cosine.
defaults:
  - override /data: cosine
  - override /model: polynomial
  - override /validation: textbook
name: cosine
metric: mse
model:
  degree: [1, 4, 15]
validation:
  shuffle: false
figures:
  extras: [panel, folds]
