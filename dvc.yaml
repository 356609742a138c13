stages:
  extract:
    desc: Cut out, time and measure every frame
    cmd: python stages/extract.py
    deps:
      - data/campaigns
      - stages/extract.py
      - src/cloudhabit/core
      - src/cloudhabit/models
      - src/cloudhabit/particles
      - src/cloudhabit/pipeline/campaigns.py
    params: [extract]
    outs: [build/frames.parquet]

  validate:
    desc: Check the frames with Great Expectations
    cmd: python stages/validate.py
    deps:
      - build/frames.parquet
      - gx/expectations/frames.json
      - stages/validate.py
      - src/cloudhabit/core/pages
      - src/cloudhabit/mlops/validation
      - src/cloudhabit/pipeline/campaigns.py
    outs: [results/frames-check.html]

  simulate:
    desc: Make particles of every habit
    cmd: python stages/simulate.py habit
    deps:
      - stages/simulate.py
      - src/cloudhabit/ml/data
      - src/cloudhabit/models/preprocessing.py
      - src/cloudhabit/particles/probes
      - src/cloudhabit/particles/training/sets.py
    params: [labels.classes, "profiles.${profile}.simulate"]
    outs: [build/habit/simulated.parquet, build/habit/foreign.parquet]

  dataset:
    desc: Join labels to frames, split them, and check the result
    cmd: python stages/dataset.py habit
    deps:
      - build/frames.parquet
      - build/habit/simulated.parquet
      - data/labels
      - gx/expectations/classes.json
      - gx/expectations/labels.json
      - results/frames-check.html
      - stages/dataset.py
      - src/cloudhabit/core
      - src/cloudhabit/particles
      - src/cloudhabit/ml/data
      - src/cloudhabit/mlops/validation
      - src/cloudhabit/pipeline/data.py
    params: [labels, "profiles.${profile}.max_unlabelled"]
    outs:
      - build/habit/dataset.parquet
      - build/habit/unlabelled.parquet
      - results/labels-check.html
      - splits.csv: {cache: false, persist: true}

  # The registry lies outside DVC's sight, so this always runs. It is safe to repeat.
  incumbents:
    desc: Fetch the champions, which are the bundled models at first
    cmd: python stages/incumbents.py habit
    always_changed: true
    deps: [build/habit/dataset.parquet]
    outs: [build/habit/incumbents, build/habit/starts]

  train:
    desc: Train one of the paper's networks
    matrix:
      network: ${networks}
    cmd: python stages/train.py habit ${item.network}
    deps:
      - build/habit/dataset.parquet
      - stages/train.py
      - src/cloudhabit/ml/data
      - src/cloudhabit/ml/metrics.py
      - src/cloudhabit/ml/networks
      - src/cloudhabit/ml/recipe.py
      - src/cloudhabit/ml/training
      - src/cloudhabit/mlops/params.py
      - src/cloudhabit/models
      - src/cloudhabit/particles/instrument.py
      - src/cloudhabit/particles/preprocessing.py
      - src/cloudhabit/particles/training/augmentation.py
      - src/cloudhabit/pipeline/training.py
    params: [recipe, "profiles.${profile}.train", "profiles.${profile}.budgets.${item.network}"]
    outs: ["build/habit/runs/${item.network}"]

  teach:
    desc: Train the teacher, and keep its answers
    cmd: python stages/teach.py habit
    deps:
      - build/habit/dataset.parquet
      - build/habit/unlabelled.parquet
      - stages/teach.py
      - src/cloudhabit/ml/data
      - src/cloudhabit/ml/metrics.py
      - src/cloudhabit/ml/networks
      - src/cloudhabit/ml/recipe.py
      - src/cloudhabit/ml/training
      - src/cloudhabit/mlops/params.py
      - src/cloudhabit/models
      - src/cloudhabit/particles/instrument.py
      - src/cloudhabit/particles/preprocessing.py
      - src/cloudhabit/particles/training/augmentation.py
      - src/cloudhabit/pipeline/training.py
    params: [recipe, "profiles.${profile}.teacher", "profiles.${profile}.distil"]
    outs: [build/habit/runs/teacher]

  distil:
    desc: Train the fast model on the teacher's answers
    cmd: python stages/distil.py habit student
    deps:
      - build/habit/dataset.parquet
      - build/habit/foreign.parquet
      - build/habit/runs/teacher
      - build/habit/unlabelled.parquet
      - stages/distil.py
      - src/cloudhabit/ml/data
      - src/cloudhabit/ml/metrics.py
      - src/cloudhabit/ml/networks
      - src/cloudhabit/ml/recipe.py
      - src/cloudhabit/ml/training
      - src/cloudhabit/mlops/params.py
      - src/cloudhabit/models
      - src/cloudhabit/particles/instrument.py
      - src/cloudhabit/particles/preprocessing.py
      - src/cloudhabit/particles/training/augmentation.py
      - src/cloudhabit/pipeline/training.py
    params: [recipe, "profiles.${profile}.student", "profiles.${profile}.distil"]
    outs: [build/habit/runs/student]

  distil_network:
    desc: Train the released network on them too, if the profile says so
    cmd: python stages/distil.py habit network_student
    deps:
      - build/habit/dataset.parquet
      - build/habit/foreign.parquet
      - build/habit/runs/teacher
      - build/habit/unlabelled.parquet
      - stages/distil.py
      - src/cloudhabit/ml/data
      - src/cloudhabit/ml/metrics.py
      - src/cloudhabit/ml/networks
      - src/cloudhabit/ml/recipe.py
      - src/cloudhabit/ml/training
      - src/cloudhabit/mlops/params.py
      - src/cloudhabit/models
      - src/cloudhabit/particles/instrument.py
      - src/cloudhabit/particles/preprocessing.py
      - src/cloudhabit/particles/training/augmentation.py
      - src/cloudhabit/pipeline/training.py
    params:
      - recipe
      - release.network
      - profiles.${profile}.train
      - profiles.${profile}.budgets.${release.network}
      - profiles.${profile}.network_student
      - profiles.${profile}.distil
    outs: [build/habit/runs/network_student]

  fine_tune:
    foreach: [network, fast]
    do:
      desc: Train an incumbent further on the labels, and cross-validate that
      cmd: python stages/fine_tune.py habit ${item}
      deps:
        - build/habit/dataset.parquet
        - build/habit/foreign.parquet
        - build/habit/starts
        - build/habit/unlabelled.parquet
        - stages/fine_tune.py
        - src/cloudhabit/ml/data
        - src/cloudhabit/ml/held_out.py
        - src/cloudhabit/ml/metrics.py
        - src/cloudhabit/ml/networks
        - src/cloudhabit/ml/recipe.py
        - src/cloudhabit/ml/training
        - src/cloudhabit/mlops/params.py
        - src/cloudhabit/models
        - src/cloudhabit/particles/instrument.py
        - src/cloudhabit/particles/preprocessing.py
        - src/cloudhabit/particles/training/augmentation.py
        - src/cloudhabit/pipeline/training.py
      params: [fine_tune, release.network]
      outs: ["build/habit/runs/fine_tuned_${item}"]

  bundle:
    desc: Export the best form of the network that is to be released
    cmd: python stages/bundle.py habit network
    deps:
      - build/habit/dataset.parquet
      - build/habit/runs/${release.network}
      - build/habit/runs/fine_tuned_network
      - build/habit/runs/network_student
      - stages/bundle.py
      - src/cloudhabit/ml
      - src/cloudhabit/mlops/release/candidates.py
      - src/cloudhabit/models
      - src/cloudhabit/particles/instrument.py
      - src/cloudhabit/particles/preprocessing.py
      - src/cloudhabit/pipeline/training.py
    params: [release]
    outs: [build/habit/bundles/network]

  bundle_fast:
    desc: Export the fast model
    cmd: python stages/bundle.py habit fast
    deps:
      - build/habit/dataset.parquet
      - build/habit/runs/fine_tuned_fast
      - build/habit/runs/student
      - stages/bundle.py
      - src/cloudhabit/ml
      - src/cloudhabit/mlops/release/candidates.py
      - src/cloudhabit/models
      - src/cloudhabit/particles/instrument.py
      - src/cloudhabit/particles/preprocessing.py
      - src/cloudhabit/pipeline/training.py
    params: [release.name]
    outs: [build/habit/bundles/fast]

  baselines:
    desc: Score rules, an SVM and k-means on geometry
    cmd: python stages/baselines.py habit
    deps: [build/habit/dataset.parquet, stages/baselines.py, src/cloudhabit/ml/metrics.py, src/cloudhabit/particles]
    outs: [build/habit/baselines.json]

  compare:
    desc: Rank the networks, and draw their curves and mistakes
    cmd: python stages/compare.py habit
    deps:
      - build/habit/baselines.json
      - build/habit/dataset.parquet
      - build/habit/incumbents
      - build/habit/runs
      - stages/compare.py
      - src/cloudhabit/core
      - src/cloudhabit/ml/figures
      - src/cloudhabit/pipeline/scoring.py
    params: [networks, release, "profiles.${profile}.smoke_test"]
    outs: [results/comparison]
    metrics: [results/metrics.json]

  # These two always run as well.
  gate:
    desc: Hold each new model against the floors and the champion
    cmd: python stages/gate.py
    always_changed: true
    deps: [build/habit/bundles/fast, build/habit/bundles/network, build/habit/dataset.parquet, build/habit/incumbents]
    outs:
      - build/verdicts.json: {cache: false}
      - results/summary.md: {cache: false}

  register:
    desc: Register the models in MLflow, and promote those that passed
    cmd: python stages/register.py
    always_changed: true
    deps: [build/verdicts.json, results/comparison, results/metrics.json]
    outs: [build/habit/champion]

  classify:
    desc: Give every frame its habit, with the champion
    cmd: python stages/classify.py
    deps:
      - build/habit/champion
      - data/aircraft
      - data/campaigns
      - results/frames-check.html
      - stages/classify.py
      - src/cloudhabit/core
      - src/cloudhabit/models
      - src/cloudhabit/particles
      - src/cloudhabit/pipeline/campaigns.py
    params: [extract, flight]
    outs: [results/particles.parquet]

  report:
    desc: Draw the campaigns' figures
    cmd: python stages/report.py
    deps: [results/particles.parquet, stages/report.py, src/cloudhabit/core, src/cloudhabit/particles]
    outs: [results/report.html]

plots:
  - results/comparison/curves.csv:
      title: Accuracy of the released network
      x: epoch
      y: [train_accuracy, validation_accuracy]
      y_label: accuracy
  - results/comparison/answers.csv:
      title: The released network on the validation split
      template: confusion_normalized
      x: predicted
      y: actual
  - results/comparison/ranking.png
  - results/comparison/learning-curves.png
