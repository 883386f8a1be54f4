# engine.address names a scheduler. Without one, workers start on this machine.
defaults: [threads, _self_]
name: dask
