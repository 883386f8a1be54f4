# Threads; or, for a command on a small table under Linux, processes, which are faster there.
defaults: [threads, _self_]
name: auto
