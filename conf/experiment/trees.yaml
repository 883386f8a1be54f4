# @package _global_
# ID3, C4.5 and CART on seven rows, few enough to check each gain by hand.
defaults:
  - /model@model.families.id3: id3
  - /model@model.families.c45: c45
  - /model@model.families.cart: cart
  - override /data: dating
  - override /model: listed
  - override /validation: textbook
name: trees
metric: accuracy
model:
  criterion: [gini, entropy]
validation:
  folds: 7
