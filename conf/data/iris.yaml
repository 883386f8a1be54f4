defaults: [file, _self_]
builtin: iris
target: species
