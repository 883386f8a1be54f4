stages:
  prepare: {cmd: python stages.py prepare, deps: [table.csv], outs: [train.csv, test.csv]}
  train: {cmd: python stages.py train, deps: [train.csv], outs: [model.pkl, run.json]}
  evaluate: {cmd: python stages.py evaluate, deps: [model.pkl, test.csv], metrics: [metrics.json]}
  plot: {cmd: python stages.py plot, deps: [model.pkl, train.csv], outs: [boundary.png]}
