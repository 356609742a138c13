# build/code/<script>.json stands for a script and for the library code that it imports.
stages:
  fingerprint:
    desc: Hash the code of each stage
    cmd: python stages/fingerprint.py
    always_changed: true
    outs:
      - build/code: {cache: false}

  genus_set:
    desc: Split the genus photos by their near copies, and check them
    cmd: python stages/genus_set.py
    deps: [build/code/genus_set.json, data]
    params: [shares]
    outs:
      - build/genus/dataset.parquet
      - results/genus/check.html
      - splits.csv: {cache: false, persist: true}

  teach:
    desc: Ask the teacher for genera, features and horizons
    cmd: python stages/teach.py
    deps: [build/code/teach.json, build/genus/dataset.parquet]
    params: [studies.cover.recipe, "profiles.${profile}.probe", "profiles.${profile}.budgets.cover.train.image_size"]
    outs: [build/genus/teacher, build/genus/baselines.json]

  distil:
    desc: Train a genus network
    matrix:
      network: ${studies.genus.networks}
    cmd: python stages/distil.py ${item.network}
    deps: [build/code/distil.json, build/genus/dataset.parquet, build/genus/teacher]
    params:
      - studies.genus.recipe
      - profiles.${profile}.probe
      - profiles.${profile}.budgets.genus.train
      - profiles.${profile}.budgets.genus.networks.${item.network}
    outs: ["build/genus/networks/${item.network}"]

  cover_set:
    desc: Split the photos with masks, and check them
    cmd: python stages/cover_set.py
    deps: [build/code/cover_set.json, build/genus/teacher, data]
    params: [shares, test_days, studies.cover.recipe, "profiles.${profile}.budgets.cover.train.image_size"]
    outs: [build/cover/dataset.parquet, build/cover/baselines.json, results/cover/check.html]

  train:
    desc: Train the U-Net
    cmd: python stages/train.py cover unet
    deps: [build/code/train.json, build/cover/dataset.parquet]
    params: [studies.cover.recipe, "profiles.${profile}.budgets.cover.train"]
    outs: [build/cover/networks/unet]

  bundle:
    foreach: [genus, cover]
    do:
      desc: Export a network that is to be released
      cmd: python stages/bundle.py ${item}
      deps: [build/code/bundle.json, "build/${item}/dataset.parquet", "build/${item}/networks"]
      params: ["studies.${item}"]
      outs: ["build/${item}/bundle"]

  sky_type:
    desc: Fit and score the SVM and the nearest neighbours
    cmd: python stages/sky_type.py
    deps: [build/code/sky_type.json, build/cover/bundle, data]
    params: [shares, test_days, studies.type]
    outs: [build/type/dataset.parquet, build/type/baselines.json, build/type/bundle, results/type/check.html]

  evaluate:
    desc: Score the bundles on the test split
    cmd: python stages/evaluate.py
    deps: [build/code/evaluate.json, build/cover/bundle, build/genus/bundle, data]
    metrics: [results/metrics.json]

  # The registry lies outside DVC's sight, so this always runs. It is safe to repeat.
  publish:
    desc: Compare the models in MLflow, and register those that pass the gate as champions
    cmd: python stages/publish.py
    always_changed: true
    deps: [build/cover/bundle, build/genus/bundle, build/type/bundle]
    outs: [results/cover/comparison.html, results/genus/comparison.html, results/type/comparison.html]
