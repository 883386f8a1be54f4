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
