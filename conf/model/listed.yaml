# The families that a preset lists, as they are set.
families: {}
tune: false
only: []
