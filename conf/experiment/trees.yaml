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
figures:
  lesson:
    picture: tree_id3
    text: >-
      ID3 asks first about the column that gains most, that is, lowers the entropy most. Income
      gains {id3|gain income ≥ 100}, height {id3|gain height ≥ 180} and looks {id3|gain looks}.
      Seven rows are enough to check that by hand, and far too few to judge a model.
