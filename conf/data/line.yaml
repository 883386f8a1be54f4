defaults: [file, _self_]
builtin: line
target: y
