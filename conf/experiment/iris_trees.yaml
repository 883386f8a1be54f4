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
  lesson:
    picture: panel
    text: >-
      A tree asks about one column at a time, so its boundaries run parallel to the axes. The
      criterion matters little: on held-out rows CART scores {cart criterion=gini|cv} by Gini and
      {cart criterion=entropy|cv} by entropy, and ID3 {id3|cv}.
