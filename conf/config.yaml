# The one source of every setting. params.yaml is composed from this folder: edit here, not there.
defaults:
  - _self_
  - validation: auto
  - engine: auto
  - tracking: mlflow
  - model: all
  - data: iris
  - experiment: null
  - override hydra/job_logging: none
  - override hydra/hydra_logging: none

name: null # of the study and its MLflow experiment; by default, the table's
out: results
seed: 0
metric: auto # ROC AUC for two classes, balanced accuracy for more, RMSE, or deviance for counts

selection:
  rule: best # or readable; or one_se: the simplest within one standard error of the best
  allow_yardstick: true # let boosting and the blend win, by a lead that is more than noise
  costs: null # [of a false positive, of a false negative]; they set the cut-off
  time_budget: null # seconds within which to finish, with the best result so far
  slice: [] # the columns along which models are drawn; by default, the most telling

figures:
  dpi: 110
  formats: [png] # also svg, pdf
  extras: [] # panel, folds, losses
  panel_models: [] # narrows the panel to these families

tracking:
  send_rows: false # let a remote MLflow server have models and figures that hold the table's rows

# For DVC: which conf/ params.yaml came from, and which file to watch.
conf_hash: ${foldwise_conf_hash:}
data_file: ${foldwise_data_file:${data.path}}

hydra:
  run: {dir: .}
  sweep: {dir: ., subdir: .}
  output_subdir: null
  job: {chdir: false, name: foldwise}
  help:
    app_name: foldwise run
    header: |
      foldwise run [-m] [KEY=VALUE]...
      Runs the configured study. With -m, KEY=A,B,C sweeps, and the jobs share one leaderboard.
