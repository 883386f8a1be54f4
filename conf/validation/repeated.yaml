defaults: [auto, _self_]
folds: 5
repeats: 5
