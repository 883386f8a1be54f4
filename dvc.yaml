# Outputs persist: each stage replaces its own files at once when it has finished, so DVC must not
# delete them first. Foldwise's score cache does the job of DVC's run cache.
#
# .foldwise/code/STAGE is a hash of all that the stage imports: Foldwise's modules, your own
# estimators' modules, and the versions of their libraries.
stages:
  configure:
    desc: Compose params.yaml again if conf/ has changed, and hash the code of each stage.
    cmd: foldwise stage configure
    always_changed: true
    deps:
      - conf
    params:
      - conf_hash
    outs:
      - .foldwise/code: {cache: false, persist: true}

  prepare:
    desc: Read and type the table, set aside the test rows, fix the folds.
    cmd: foldwise stage prepare
    deps:
      - .foldwise/code/prepare
      - ${data_file}
    params:
      - data
      - seed
      - validation
    outs:
      - results/prepared: {persist: true}
      - results/manifests/prepare.json: {persist: true}

  train:
    desc: Cross-validate every candidate on the same folds, choose, refit.
    cmd: foldwise stage train
    deps:
      - .foldwise/code/train
      - results/manifests/prepare.json
    params:
      - metric
      - model
      - name
      - seed
      - selection
    outs:
      - results/trained: {persist: true}
      - results/models: {persist: true}
      - results/manifests/train.json: {persist: true}

  evaluate:
    desc: Rank the candidates and judge the winner.
    cmd: foldwise stage evaluate
    deps:
      - .foldwise/code/evaluate
      - results/manifests/train.json
    outs:
      - results/leaderboard.csv: {persist: true}
      - results/evaluated: {persist: true}
      - results/manifests/evaluate.json: {persist: true}
    metrics:
      - results/metrics.json: {persist: true}

  plot:
    desc: Draw the figures, write the report, log the runs to MLflow.
    cmd: foldwise stage plot
    deps:
      - .foldwise/code/plot
      - results/manifests/evaluate.json
    params:
      - figures
      - tracking
    outs:
      - results/figures: {persist: true}
      - results/report.html: {persist: true}
      - results/plotted: {persist: true}
      - results/manifests/plot.json: {persist: true}

plots:
  - Candidates:
      template: bar_horizontal_sorted
      x: cv_mean
      y: {results/leaderboard.csv: name}
  - results/figures
