# The pipeline on the 2D-S probe's silhouettes, labelled by Jaffeux et al. docs/experiments.md has the commands.
instrument: cpi
format_version: 3
profile: standard

networks: [alexnet, vgg16, vgg19, resnet18, resnet34, resnet152, densenet169, densenet201, efficientnet_b0]
extract: {}
flight: {}

labels:
  classes:
    - capped_column
    - column
    - combination_of_bullets_or_columns
    - compact_particle
    - complex_assemblage
    - diffracted
    - fragile_aggregate
    - hexagonal_planar_crystal
    - water_droplet
  shares: {train: 0.7, validation: 0.1, gate: 0.1, test: 0.1}
  stretch_s: 20
  min_per_class: 100
  conflicts: leave_out # a few pictures stand in two of the folders

release: {name: oap, network: vgg16}
fine_tune: null

# As the `standard` profile's comparison, but for the preprocessing.
recipe:
  preprocessing: zoom_to_silhouette
  image_size: 64
  width: 0.25
  pooled_head: true
  epochs: 24
  samples_per_epoch: 4000
  optimizer: muon
  learning_rate: 0.01
  weight_decay: 0.05
  schedule: cosine

profiles:
  standard:
    smoke_test: false
    simulate: {seed: 0, per_class: 0, held_out: 0, foreign: 0}
    max_unlabelled: 0
    train: {}
    budgets:
      alexnet: {}
      vgg16: {}
      vgg19: {}
      resnet18: {}
      resnet34: {}
      resnet152: {}
      densenet169: {}
      densenet201: {}
      efficientnet_b0: {}
    teacher: null
    student: {network: fast, width: 1}
    network_student: null
    distil: {}
    gate: {min_macro_f1: 0.75, min_recall: 0.5, min_support: 10}
    classify_with: network
    experiments: {folds: 3, batch_sizes: [32, 64], grid: {}}
