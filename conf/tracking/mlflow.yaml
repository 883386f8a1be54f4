enabled: true
experiment: null # by default, the name of the study
