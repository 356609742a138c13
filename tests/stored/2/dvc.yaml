stages:
  version:
    desc: Note the installed release, so that a new one reruns the stages
    cmd: python stages/version.py
    always_changed: true
    outs:
      - build/version.txt: {cache: false}
  extract:
    desc: Cut out, time and measure every frame
    cmd: python stages/extract.py
    deps:
      - build/version.txt
      - data/campaigns
      - stages/extract.py
    params: [extract]
    outs: [build/frames.parquet]

  validate:
    desc: Check the frames with Great Expectations
    cmd: python stages/validate.py
    deps:
      - build/version.txt
      - build/frames.parquet
      - gx/expectations/frames.json
      - stages/validate.py
    outs: [results/frames-check.html]

  simulate:
    desc: Make particles of every habit
    cmd: python stages/simulate.py habit
    deps:
      - build/version.txt
      - stages/simulate.py
    params: [labels.classes, "profiles.${profile}.simulate"]
    outs: [build/habit/simulated.parquet, build/habit/foreign.parquet]

  dataset:
    desc: Join labels to frames, split them, and check the result
    cmd: python stages/dataset.py habit
    deps:
      - build/version.txt
      - build/frames.parquet
      - build/habit/simulated.parquet
      - data/labels
      - gx/expectations/classes.json
      - gx/expectations/labels.json
      - results/frames-check.html
      - stages/dataset.py
    params: [labels, "profiles.${profile}.max_unlabelled"]
    outs:
      - build/habit/dataset.parquet
      - build/habit/unlabelled.parquet
      - results/labels-check.html
      - splits.csv: {cache: false, persist: true}

  train:
    desc: Train one of the paper's networks
    matrix:
      network: ${networks}
    cmd: python stages/train.py habit ${item.network}
    deps:
      - build/version.txt
      - build/habit/dataset.parquet
      - stages/train.py
    params: [recipe, "profiles.${profile}.train", "profiles.${profile}.budgets.${item.network}"]
    outs: ["build/habit/runs/${item.network}"]

  teach:
    desc: Train the teacher, and keep its answers
    cmd: python stages/teach.py habit
    deps:
      - build/version.txt
      - build/habit/dataset.parquet
      - build/habit/unlabelled.parquet
      - stages/teach.py
    params: [recipe, "profiles.${profile}.teacher", "profiles.${profile}.distil"]
    outs: [build/habit/runs/teacher]

  distil:
    desc: Train the fast model on the teacher's answers
    cmd: python stages/distil.py habit student
    deps:
      - build/version.txt
      - build/habit/dataset.parquet
      - build/habit/foreign.parquet
      - build/habit/runs/teacher
      - build/habit/unlabelled.parquet
      - stages/distil.py
    params: [recipe, "profiles.${profile}.student", "profiles.${profile}.distil"]
    outs: [build/habit/runs/student]

  distil_network:
    desc: Train the released network on them too, if the profile says so
    cmd: python stages/distil.py habit network_student
    deps:
      - build/version.txt
      - build/habit/dataset.parquet
      - build/habit/foreign.parquet
      - build/habit/runs/teacher
      - build/habit/unlabelled.parquet
      - stages/distil.py
    params:
      - recipe
      - release.network
      - profiles.${profile}.train
      - profiles.${profile}.budgets.${release.network}
      - profiles.${profile}.network_student
      - profiles.${profile}.distil
    outs: [build/habit/runs/network_student]

  bundle:
    desc: Export the network that is to be released
    cmd: python stages/bundle.py habit network
    deps:
      - build/version.txt
      - build/habit/dataset.parquet
      - build/habit/runs/${release.network}
      - build/habit/runs/network_student
      - stages/bundle.py
    params: [release]
    outs: [build/habit/bundles/network]

  bundle_fast:
    desc: Export the fast model
    cmd: python stages/bundle.py habit fast
    deps:
      - build/version.txt
      - build/habit/dataset.parquet
      - build/habit/runs/student
      - stages/bundle.py
    params: [release.name]
    outs: [build/habit/bundles/fast]

  baselines:
    desc: Score rules, an SVM and k-means on geometry
    cmd: python stages/baselines.py habit
    deps: [build/version.txt, build/habit/dataset.parquet, stages/baselines.py]
    outs: [build/habit/baselines.json]

  compare:
    desc: Rank the networks, and draw their curves and mistakes
    cmd: python stages/compare.py habit
    deps:
      - build/version.txt
      - build/habit/baselines.json
      - build/habit/dataset.parquet
      - build/habit/runs
      - stages/compare.py
    params: [networks, release, "profiles.${profile}.smoke_test"]
    outs: [results/comparison]
    metrics: [results/metrics.json]

  # The registry lies outside DVC's sight, so these two always run. They are safe to repeat.
  gate:
    desc: Hold each new model against the floors and the champion
    cmd: python stages/gate.py
    always_changed: true
    deps: [build/version.txt, build/habit/bundles/fast, build/habit/bundles/network, build/habit/dataset.parquet]
    outs:
      - build/verdicts.json: {cache: false}

  register:
    desc: Register the models in MLflow, and promote those that passed
    cmd: python stages/register.py
    always_changed: true
    deps: [build/version.txt, build/verdicts.json, results/comparison, results/metrics.json]
    outs: [build/habit/champion]

  classify:
    desc: Give every frame its habit, with the champion
    cmd: python stages/classify.py
    deps:
      - build/version.txt
      - build/habit/champion
      - data/aircraft
      - data/campaigns
      - results/frames-check.html
      - stages/classify.py
    params: [extract, flight]
    outs: [results/particles.parquet]

  report:
    desc: Draw the campaigns' figures
    cmd: python stages/report.py
    deps: [build/version.txt, results/particles.parquet, stages/report.py]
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
