defaults: [file, _self_]
builtin: exam
target: 3 # by position, so that a file without a header works too
