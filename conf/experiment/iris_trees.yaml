# @package _global_
# The same trees and criteria on iris.
defaults:
  - /model@model.families.id3: id3
  - /model@model.families.c45: c45
  - /model@model.families.cart: cart
  - override /data: iris
  - override /model: listed
  - override /validation: textbook
name: iris_trees
metric: accuracy
model:
  criterion: [gini, entropy]
figures:
  extras: [panel]
