# @package _global_
# Least squares through noisy points. Try model.fit_intercept=false or model.alpha=1.
defaults:
  - override /data: line
  - override /model: linear
  - override /validation: textbook
name: line
metric: mse
model:
  preprocess: {scale: false}
figures:
  lesson:
    picture: curve_linear
    text: >-
      Least squares draws the line whose squared distances from the points, up and down, have the
      smallest sum. Here its slope is {linear|estimate x} and its intercept
      {linear|estimate intercept}. The points were scattered around y = 1.5x + 0.2.
