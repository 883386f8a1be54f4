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
  lesson:
    picture: panel
    text: >-
      Degree 1 cannot bend, degree 4 follows the curve, and degree 15 follows the noise. On its
      own rows degree 15 looks best, but on held-out rows their errors are
      {polynomial degree=1|cv}, {polynomial degree=4|cv} and {polynomial degree=15|cv}. Judge a
      model on rows that it has not seen.
