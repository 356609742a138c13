stages:
  dataset_genus:
    desc: Split the genus photos by their near copies, and check them
    cmd: python ../../stages/dataset.py genus
    deps:
      - data
      - ../../gx/expectations/classes.json
      - ../../gx/expectations/labels.json
      - ../../stages/dataset.py
      - ../../src/cloudhabit/core
      - ../../src/cloudhabit/sky
      - ../../src/cloudhabit/ml/data
      - ../../src/cloudhabit/mlops/validation
      - ../../src/cloudhabit/pipeline/data.py
    params: [shares]
    outs:
      - build/genus/dataset.parquet
      - results/genus/check.html
      - splits.csv: {cache: false, persist: true}

  teach:
    desc: Fit the teacher of genera, if the profile has one
    cmd: python ../../stages/teach.py genus
    deps:
      - build/genus/dataset.parquet
      - ../../stages/teach.py
      - ../../src/cloudhabit/ml/data
      - ../../src/cloudhabit/ml/metrics.py
      - ../../src/cloudhabit/ml/networks
      - ../../src/cloudhabit/ml/recipe.py
      - ../../src/cloudhabit/ml/training
      - ../../src/cloudhabit/mlops/params.py
      - ../../src/cloudhabit/models
      - ../../src/cloudhabit/sky/instrument.py
      - ../../src/cloudhabit/sky/statistics.py
      - ../../src/cloudhabit/sky/training/augmentation.py
      - ../../src/cloudhabit/sky/training/networks.py
      - ../../src/cloudhabit/pipeline/training.py
    params: [tasks.genus.recipe, "tasks.genus.profiles.${profile}.teacher", "tasks.genus.profiles.${profile}.distil"]
    outs: [build/genus/runs/teacher]

  distil:
    desc: Train a genus network on the labels and the teacher's answers
    matrix:
      network: ${tasks.genus.networks}
    cmd: python ../../stages/distil.py genus ${item.network}
    deps:
      - build/genus/dataset.parquet
      - build/genus/runs/teacher
      - ../../stages/distil.py
      - ../../src/cloudhabit/ml/data
      - ../../src/cloudhabit/ml/metrics.py
      - ../../src/cloudhabit/ml/networks
      - ../../src/cloudhabit/ml/recipe.py
      - ../../src/cloudhabit/ml/training
      - ../../src/cloudhabit/mlops/params.py
      - ../../src/cloudhabit/models
      - ../../src/cloudhabit/sky/instrument.py
      - ../../src/cloudhabit/sky/statistics.py
      - ../../src/cloudhabit/sky/training/augmentation.py
      - ../../src/cloudhabit/sky/training/networks.py
      - ../../src/cloudhabit/pipeline/training.py
    params:
      - tasks.genus.recipe
      - tasks.genus.profiles.${profile}.train
      - tasks.genus.profiles.${profile}.budgets.${item.network}
      - tasks.genus.profiles.${profile}.distil
    outs: ["build/genus/runs/${item.network}"]

  dataset_cover:
    desc: Split the photos with masks, add the teacher's horizons, and check them
    cmd: python ../../stages/dataset.py cover
    deps:
      - build/genus/dataset.parquet
      - build/genus/runs/teacher
      - data
      - ../../gx/expectations/masks.json
      - ../../stages/dataset.py
      - ../../src/cloudhabit/core
      - ../../src/cloudhabit/sky
      - ../../src/cloudhabit/ml/data
      - ../../src/cloudhabit/mlops/validation
      - ../../src/cloudhabit/pipeline/data.py
      - ../../src/cloudhabit/ml/training/frozen.py
    params:
      - shares
      - test_days
      - tasks.cover.recipe
      - tasks.cover.profiles.${profile}.train
      - tasks.cover.profiles.${profile}.budgets
    outs: [build/cover/dataset.parquet, results/cover/check.html]

  train_cover:
    desc: Train the U-Net
    matrix:
      network: ${tasks.cover.networks}
    cmd: python ../../stages/train.py cover ${item.network}
    deps:
      - build/cover/dataset.parquet
      - ../../stages/train.py
      - ../../src/cloudhabit/ml/data
      - ../../src/cloudhabit/ml/metrics.py
      - ../../src/cloudhabit/ml/networks
      - ../../src/cloudhabit/ml/recipe.py
      - ../../src/cloudhabit/ml/training
      - ../../src/cloudhabit/mlops/params.py
      - ../../src/cloudhabit/models
      - ../../src/cloudhabit/sky/instrument.py
      - ../../src/cloudhabit/sky/statistics.py
      - ../../src/cloudhabit/sky/training/augmentation.py
      - ../../src/cloudhabit/sky/training/networks.py
      - ../../src/cloudhabit/pipeline/training.py
    params:
      - tasks.cover.recipe
      - tasks.cover.profiles.${profile}.train
      - tasks.cover.profiles.${profile}.budgets.${item.network}
    outs: ["build/cover/runs/${item.network}"]

  dataset_type:
    desc: Find the sky in the Total Sky Imager's photos, split them, and check them
    cmd: python ../../stages/dataset.py type
    deps:
      - build/cover/bundles/network
      - data
      - ../../gx/expectations/classes.json
      - ../../gx/expectations/labels.json
      - ../../stages/dataset.py
      - ../../src/cloudhabit/core
      - ../../src/cloudhabit/sky
      - ../../src/cloudhabit/ml/data
      - ../../src/cloudhabit/mlops/validation
      - ../../src/cloudhabit/pipeline/data.py
    params: [shares, test_days]
    outs: [build/type/dataset.parquet, results/type/check.html]

  train_type:
    desc: Fit the SVM or the nearest neighbours
    matrix:
      network: ${tasks.type.networks}
    cmd: python ../../stages/train.py type ${item.network}
    deps:
      - build/type/dataset.parquet
      - ../../stages/train.py
      - ../../src/cloudhabit/ml/data
      - ../../src/cloudhabit/ml/metrics.py
      - ../../src/cloudhabit/ml/networks
      - ../../src/cloudhabit/ml/recipe.py
      - ../../src/cloudhabit/ml/training
      - ../../src/cloudhabit/mlops/params.py
      - ../../src/cloudhabit/models
      - ../../src/cloudhabit/sky/instrument.py
      - ../../src/cloudhabit/sky/statistics.py
      - ../../src/cloudhabit/sky/training/augmentation.py
      - ../../src/cloudhabit/sky/training/networks.py
      - ../../src/cloudhabit/pipeline/training.py
    params:
      - tasks.type.recipe
      - tasks.type.profiles.${profile}.train
      - tasks.type.profiles.${profile}.budgets.${item.network}
    outs: ["build/type/runs/${item.network}"]

  bundle:
    foreach: [genus, cover, type]
    do:
      desc: Export a model that is to be released
      cmd: python ../../stages/bundle.py ${item}
      deps:
        - build/${item}/dataset.parquet
        - build/${item}/runs
        - ../../stages/bundle.py
        - ../../src/cloudhabit/ml
        - ../../src/cloudhabit/models
        - ../../src/cloudhabit/sky/instrument.py
        - ../../src/cloudhabit/sky/statistics.py
        - ../../src/cloudhabit/sky/training/augmentation.py
        - ../../src/cloudhabit/sky/training/networks.py
        - ../../src/cloudhabit/pipeline/training.py
      params: ["tasks.${item}.release"]
      outs: ["build/${item}/bundles/network"]

  baselines:
    foreach: [genus, cover, type]
    do:
      desc: Score what needs no training, such as a red-to-blue threshold
      cmd: python ../../stages/baselines.py ${item}
      deps:
        - build/${item}/dataset.parquet
        - ../../stages/baselines.py
        - ../../src/cloudhabit/ml/metrics.py
        - ../../src/cloudhabit/sky
      outs: ["build/${item}/baselines.json"]

  # The registry lies outside DVC's sight, so this always runs. It is safe to repeat.
  incumbents:
    foreach: [genus, cover, type]
    do:
      desc: Fetch the champion, which is the bundled model at first
      cmd: python ../../stages/incumbents.py ${item}
      always_changed: true
      deps: ["build/${item}/dataset.parquet"]
      outs: ["build/${item}/incumbents", "build/${item}/starts"]

  compare:
    foreach: [genus, cover, type]
    do:
      desc: Rank a task's models, and draw their curves and mistakes
      cmd: python ../../stages/compare.py ${item}
      deps:
        - build/${item}/baselines.json
        - build/${item}/dataset.parquet
        - build/${item}/incumbents
        - build/${item}/runs
        - ../../stages/compare.py
        - ../../src/cloudhabit/core
        - ../../src/cloudhabit/ml/figures
        - ../../src/cloudhabit/pipeline/scoring.py
      params: ["tasks.${item}.networks", "tasks.${item}.release", "tasks.${item}.profiles.${profile}.smoke_test"]
      outs: ["results/${item}/comparison", "results/${item}/comparison.html"]
      metrics: ["results/${item}/metrics.json"]

  evaluate:
    desc: Score the bundles as users run them, and the sky types day by day
    cmd: python ../../stages/evaluate.py
    deps:
      - build/cover/bundles/network
      - build/genus/bundles/network
      - build/cover/dataset.parquet
      - build/genus/dataset.parquet
      - build/type/dataset.parquet
      - data
      - ../../stages/evaluate.py
      - ../../src/cloudhabit/ml
      - ../../src/cloudhabit/models
      - ../../src/cloudhabit/pipeline/scoring.py
      - ../../src/cloudhabit/sky
    params: [tasks.type]
    metrics: [results/metrics.json]

  # These two always run as well.
  gate:
    desc: Hold each new model against the floors and the champion
    cmd: python ../../stages/gate.py
    always_changed: true
    deps:
      - build/cover/bundles/network
      - build/cover/incumbents
      - build/genus/bundles/network
      - build/genus/incumbents
      - build/type/bundles/network
      - build/type/incumbents
    outs:
      - build/verdicts.json: {cache: false}
      - results/summary.md: {cache: false}

  register:
    desc: Register the models in MLflow, and promote those that passed
    cmd: python ../../stages/register.py
    always_changed: true
    deps: [build/verdicts.json, results/genus/comparison, results/cover/comparison, results/type/comparison]
