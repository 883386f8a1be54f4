# @package _global_
# How many neighbours? Boundaries and scores for k from 1 to 20.
defaults:
  - override /data: iris
  - override /model: knn
  - override /validation: textbook
name: knn
metric: accuracy
model:
  n_neighbors: [1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20]
