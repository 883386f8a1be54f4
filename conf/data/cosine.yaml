defaults: [file, _self_]
builtin: cosine
target: y
