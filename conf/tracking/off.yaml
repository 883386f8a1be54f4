enabled: false
experiment: null
