# @package _global_
# Kernels, on the first two iris features as they are.
defaults:
  - /model@model.families.linear_kernel: svm
  - /model@model.families.primal: linear_svm
  - /model@model.families.rbf_kernel: svm
  - /model@model.families.cubic_kernel: svm
  - /model@model.families.landmarks: landmark_svm
  - override /data: iris
  - override /model: listed
  - override /validation: textbook
name: iris_svm
metric: accuracy
data:
  features: [sepal length, sepal width]
model:
  families:
    linear_kernel: {kernel: linear, preprocess: {scale: false}}
    primal: {preprocess: {scale: false}}
    rbf_kernel: {gamma: 0.7, preprocess: {scale: false}}
    cubic_kernel: {kernel: poly, gamma: auto, preprocess: {scale: false}}
    landmarks: {gamma: 0.7, preprocess: {scale: false}}
figures:
  extras: [panel, losses]
  panel_models: [svm, linear_svm]
