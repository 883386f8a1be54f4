# All rows are cross-validated, and none is kept for an independent estimate.
defaults: [auto, _self_]
folds: 10
repeats: 1
assessment: none
copies: apart
stable: false
