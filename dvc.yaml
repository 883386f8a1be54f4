# Outputs persist: each stage replaces its own files at once when it has finished, so DVC must not
# delete them first. Foldwise's score cache does the job of DVC's run cache.
stages:
  configure:
    desc: Compose params.yaml again if conf/ has changed.
    cmd: foldwise stage configure
    deps:
      - conf
    params:
      - conf_hash
    outs:
      - .foldwise/configured: {cache: false, persist: true}

  prepare:
    desc: Read and type the table, set aside the test rows, fix the folds.
    cmd: foldwise stage prepare
    deps:
      - .foldwise/configured
      - ${data_file}
      - src/foldwise/core
      - src/foldwise/io
      - src/foldwise/resampling
      - src/foldwise/schema
      - src/foldwise/stages/prepare.py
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
      - results/manifests/prepare.json
      - src/foldwise/execution
      - src/foldwise/inspection
      - src/foldwise/estimators
      - src/foldwise/metrics.py
      - src/foldwise/stages/problem.py
      - src/foldwise/stages/train.py
      - src/foldwise/store
      - src/foldwise/search
      - src/foldwise/workflow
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
      - results/manifests/train.json
      - src/foldwise/stages/evaluate.py
      - src/foldwise/verdict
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
      - results/manifests/evaluate.json
      - src/foldwise/figures
      - src/foldwise/report
      - src/foldwise/stages/plot.py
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
