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
figures:
  extras: [panel]
  panel_models: [knn n_neighbors=1, knn n_neighbors=5, knn n_neighbors=15]
  lesson:
    picture: panel
    text: >-
      With k = 1 every training row is its own nearest neighbour, so the score on its own rows,
      {knn n_neighbors=1|fit}, says nothing: on held-out rows it is {knn n_neighbors=1|cv}. More
      neighbours smooth the boundary, and the two scores draw together: with k = 15 they are
      {knn n_neighbors=15|fit} and {knn n_neighbors=15|cv}.
