stages:
  simulate:
    desc: Write HDF4 pairs, if data/ holds no Level 1B file
    cmd: python ../../stages/simulate.py scenes
    deps: [data, ../../stages/simulate.py, ../../src/cloudhabit/lidar]
    params: ["profiles.${profile}.simulation"]
    outs:
      - build/scenes/simulated: {cache: false}

  dataset:
    desc: Pair, split, tile and check the granules
    cmd: python ../../stages/dataset.py scenes
    deps:
      - build/scenes/simulated
      - data
      - ../../gx/expectations/masks.json
      - ../../stages/dataset.py
      - ../../src/cloudhabit/core
      - ../../src/cloudhabit/lidar
      - ../../src/cloudhabit/ml/data
      - ../../src/cloudhabit/mlops/validation
      - ../../src/cloudhabit/pipeline/data.py
    params: [shares, target, "profiles.${profile}.max_tiles"]
    outs:
      - build/scenes/dataset.parquet
      - results/scenes/check.html
      - splits.csv: {cache: false, persist: true}

  train:
    desc: Train one of the paper's strategies
    matrix:
      network: ${networks}
    cmd: python ../../stages/train.py scenes ${item.network}
    deps:
      - build/scenes/dataset.parquet
      - ../../stages/train.py
      - ../../src/cloudhabit/ml/data
      - ../../src/cloudhabit/ml/metrics.py
      - ../../src/cloudhabit/ml/networks
      - ../../src/cloudhabit/ml/recipe.py
      - ../../src/cloudhabit/ml/training
      - ../../src/cloudhabit/mlops/params.py
      - ../../src/cloudhabit/models
      - ../../src/cloudhabit/lidar/channels.py
      - ../../src/cloudhabit/lidar/instrument.py
      - ../../src/cloudhabit/lidar/training/networks.py
      - ../../src/cloudhabit/pipeline/training.py
    params: [recipe, "profiles.${profile}.train", "profiles.${profile}.budgets.${item.network}"]
    outs: ["build/scenes/runs/${item.network}"]

  baselines:
    desc: Score thresholds on the scattering ratio
    cmd: python ../../stages/baselines.py scenes
    deps:
      - build/scenes/dataset.parquet
      - ../../stages/baselines.py
      - ../../src/cloudhabit/lidar
      - ../../src/cloudhabit/ml/metrics.py
    outs: [build/scenes/baselines.json]

  bundle:
    desc: Export the network that is to be released
    cmd: python ../../stages/bundle.py scenes
    deps:
      - build/scenes/dataset.parquet
      - build/scenes/runs/${release.network}
      - ../../stages/bundle.py
      - ../../src/cloudhabit/ml
      - ../../src/cloudhabit/models
      - ../../src/cloudhabit/lidar/channels.py
      - ../../src/cloudhabit/lidar/instrument.py
      - ../../src/cloudhabit/lidar/training/networks.py
      - ../../src/cloudhabit/pipeline/training.py
    params: [release]
    outs: [build/scenes/bundles/network]

  # The registry lies outside DVC's sight, so this always runs. It is safe to repeat.
  incumbents:
    desc: Fetch the champion, if there is one
    cmd: python ../../stages/incumbents.py scenes
    always_changed: true
    deps: [build/scenes/dataset.parquet]
    outs: [build/scenes/incumbents, build/scenes/starts]

  compare:
    desc: Rank the strategies, and draw their curves
    cmd: python ../../stages/compare.py scenes
    deps:
      - build/scenes/baselines.json
      - build/scenes/dataset.parquet
      - build/scenes/incumbents
      - build/scenes/runs
      - ../../stages/compare.py
      - ../../src/cloudhabit/core
      - ../../src/cloudhabit/ml/figures
      - ../../src/cloudhabit/pipeline/scoring.py
    params: [networks, release, "profiles.${profile}.smoke_test"]
    outs: [results/scenes/comparison, results/scenes/comparison.html]
    metrics: [results/scenes/metrics.json]

  evaluate:
    desc: Give each class's F1 and IoU, by day and by night
    cmd: python ../../stages/evaluate.py
    deps:
      - build/scenes/dataset.parquet
      - build/scenes/runs
      - ../../stages/evaluate.py
      - ../../src/cloudhabit/lidar
      - ../../src/cloudhabit/ml
      - ../../src/cloudhabit/models
      - ../../src/cloudhabit/pipeline/scoring.py
    params: [networks]
    outs: [results/scenes/classes.csv]
    metrics: [results/metrics.json]

  # These two always run as well.
  gate:
    desc: Hold each new model against the floors and the champion
    cmd: python ../../stages/gate.py
    always_changed: true
    deps: [build/scenes/bundles/network, build/scenes/dataset.parquet, build/scenes/incumbents]
    outs:
      - build/verdicts.json: {cache: false}
      - results/summary.md: {cache: false}

  register:
    desc: Register the models in MLflow, and promote those that passed
    cmd: python ../../stages/register.py
    always_changed: true
    deps: [build/verdicts.json, results/scenes/comparison, results/scenes/metrics.json]
