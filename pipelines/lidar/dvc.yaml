# build/code/<script>.json stands for a script and for the library code that it imports.
stages:
  fingerprint:
    desc: Hash the code of each stage
    cmd: python stages/fingerprint.py
    always_changed: true
    outs:
      - build/code: {cache: false}

  simulate:
    desc: Write HDF4 pairs, if data/ holds no Level 1B file
    cmd: python stages/simulate.py
    deps: [build/code/simulate.json, data]
    params: ["profiles.${profile}.simulation"]
    outs:
      - build/simulated: {cache: false}

  dataset:
    desc: Pair, split, tile and check the granules
    cmd: python stages/dataset.py
    deps: [build/code/dataset.json, build/simulated, data]
    params: [shares, target, "profiles.${profile}.max_tiles"]
    outs:
      - build/scenes/dataset.parquet
      - results/scenes/check.html
      - splits.csv: {cache: false, persist: true}

  train:
    desc: Train one of the paper's strategies
    matrix:
      network: ${studies.scenes.networks}
    cmd: python stages/train.py scenes ${item.network}
    deps: [build/code/train.json, build/scenes/dataset.parquet]
    params:
      - studies.scenes.recipe
      - profiles.${profile}.budgets.scenes.train
      - profiles.${profile}.budgets.scenes.networks.${item.network}
    outs: ["build/scenes/networks/${item.network}"]

  baseline:
    desc: Score thresholds on the scattering ratio
    cmd: python stages/baseline.py
    deps: [build/code/baseline.json, build/scenes/dataset.parquet]
    outs: [build/scenes/baselines.json]

  bundle:
    desc: Export the network that is to be released
    cmd: python stages/bundle.py scenes
    deps: [build/code/bundle.json, build/scenes/dataset.parquet, "build/scenes/networks/${studies.scenes.release}"]
    params: [studies.scenes]
    outs: [build/scenes/bundle]

  evaluate:
    desc: Give each class's F1 and IoU, by day and by night
    cmd: python stages/evaluate.py
    deps: [build/code/evaluate.json, build/scenes/dataset.parquet, build/scenes/networks]
    params: [studies.scenes.networks]
    outs: [results/scenes/classes.csv]
    metrics: [results/metrics.json]

  # The registry lies outside DVC's sight, so this always runs. It is safe to repeat.
  publish:
    desc: Compare the models in MLflow, and register the released one as champion if it passes the gate
    cmd: python stages/publish.py
    always_changed: true
    deps: [build/scenes/baselines.json, build/scenes/bundle, build/scenes/networks]
    outs: [results/scenes/comparison.html]
