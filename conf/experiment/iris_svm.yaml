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
  lesson:
    picture: panel
    text: >-
      The kernel sets the shape of the boundary, and the ringed support vectors hold it in place.
      Very different shapes do about equally well on their own rows:
      {svm kernel=linear gamma=scale|fit} for the linear kernel, {linear_svm|fit} for the primal
      linear SVM, {svm kernel=rbf gamma=0.7|fit} for RBF and {svm kernel=poly gamma=auto|fit} for
      the cubic kernel.
