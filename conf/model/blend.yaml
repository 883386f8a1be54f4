# A weighted mean of the best few of all families. They are listed too, but only it can win.
defaults: [all, _self_]
only: [blend]
