defaults: [file, _self_]
builtin: rand_health
target: mdvis
task: count
