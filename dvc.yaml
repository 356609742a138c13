# build/code/<stage>.json stands for the stage's script and for the library code that it imports.
stages:
  fingerprint:
    desc: Hash the code of each stage
    cmd: python stages/fingerprint.py
    always_changed: true
    outs:
      - build/code: {cache: false}

  extract:
    desc: Cut out, time and measure every frame
    cmd: python stages/extract.py
    deps: [build/code/extract.json, data/campaigns]
    params: [extract]
    outs: [build/frames.parquet]

  validate:
    desc: Check the frames with Great Expectations
    cmd: python stages/validate.py
    deps: [build/code/validate.json, build/frames.parquet]
    outs: [results/frames-check.html]

  simulate:
    desc: Make particles of every habit
    cmd: python stages/simulate.py
    deps: [build/code/simulate.json]
    params: [labels.classes, "profiles.${profile}.simulate"]
    outs: [build/simulated.parquet, build/foreign.parquet]

  dataset:
    desc: Join labels to frames, split them, and check the result
    cmd: python stages/dataset.py
    deps:
      - build/code/dataset.json
      - build/frames.parquet
      - build/simulated.parquet
      - data/labels
      - results/frames-check.html
    params: [labels, "profiles.${profile}.max_unlabelled"]
    outs:
      - build/labelled.parquet
      - build/unlabelled.parquet
      - results/labels-check.html
      - splits.csv: {cache: false, persist: true}

  train:
    desc: Train one of the paper's networks
    matrix:
      network: ${networks}
    cmd: python stages/train.py ${item.network}
    deps: [build/code/train.json, build/labelled.parquet]
    params: [recipe, "profiles.${profile}.train", "profiles.${profile}.budgets.${item.network}"]
    outs: ["build/networks/${item.network}"]

  bundle:
    desc: Export the network that is to be released
    cmd: python stages/bundle.py
    deps: [build/code/bundle.json, build/labelled.parquet, "build/networks/${release.network}"]
    params: [release]
    outs: [build/bundles/network]

  teach:
    desc: Train the teacher
    cmd: python stages/teach.py
    deps: [build/code/teach.json, build/labelled.parquet]
    params: [recipe, "profiles.${profile}.teacher"]
    outs: [build/teacher]

  distil:
    desc: Train the fast model on the teacher's answers
    cmd: python stages/distil.py
    deps:
      - build/code/distil.json
      - build/foreign.parquet
      - build/labelled.parquet
      - build/teacher
      - build/unlabelled.parquet
    params: [recipe, release.prefix, "profiles.${profile}.student", "profiles.${profile}.distil"]
    outs: [build/student, build/bundles/fast]

  baselines:
    desc: Score rules, an SVM and k-means on geometry
    cmd: python stages/baselines.py
    deps: [build/code/baselines.json, build/labelled.parquet]
    outs: [build/baselines.json]

  compare:
    desc: Rank the networks, and draw their curves and mistakes
    cmd: python stages/compare.py
    deps:
      - build/baselines.json
      - build/code/compare.json
      - build/labelled.parquet
      - build/networks
      - build/student
      - build/teacher
    params: [networks, release.network, "profiles.${profile}.smoke_test"]
    outs: [results/comparison]
    metrics: [results/metrics.json]

  # The registry lies outside DVC's sight, so these two always run. They are safe to repeat.
  gate:
    desc: Hold each new model against the floors and the champion
    cmd: python stages/gate.py
    always_changed: true
    deps: [build/bundles/fast, build/bundles/network, build/labelled.parquet]
    outs:
      - build/verdicts.json: {cache: false}

  register:
    desc: Log every run to MLflow, register the models, and crown those that passed
    cmd: python stages/register.py
    always_changed: true
    deps: [build/verdicts.json, results/comparison, results/metrics.json]
    outs: [build/champion]

  classify:
    desc: Give every frame its habit, with the champion
    cmd: python stages/classify.py
    deps: [build/champion, build/code/classify.json, data/aircraft, data/campaigns, results/frames-check.html]
    params: [extract, flight]
    outs: [results/particles.parquet]

  report:
    desc: Draw the campaigns' figures
    cmd: python stages/report.py
    deps: [build/code/report.json, results/particles.parquet]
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
