defaults: [file, _self_]
builtin: dating
target: willing
