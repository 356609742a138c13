# The pipeline on the 2D-S probe's silhouettes, labelled by Jaffeux et al. docs/experiments.md has the commands.
instrument: cpi
format_version: 2
profile: silhouettes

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

recipe:
  preprocessing: zoom_to_silhouette
  image_size: 64
  width: 0.25
  pooled_head: true
  epochs: 4
  batch_size: 32
  optimizer: adamw
  learning_rate: 0.003
  weight_decay: 0.05
  schedule: cosine
  label_smoothing: 0.05

profiles:
  silhouettes:
    smoke_test: false
    simulate: {seed: 0, per_class: 0, held_out: 0, foreign: 0}
    max_unlabelled: 0
    train: {}
    budgets:
      alexnet: {}
      vgg16: {epochs: 8}
      vgg19: {}
      resnet18:
        pretrained: timm/resnet18.a1_in1k
        width: 1
        image_size: 96
        epochs: 14
        learning_rate: 0.002
        augment: full
      resnet34: {}
      resnet152: {}
      densenet169: {}
      densenet201: {}
      efficientnet_b0:
        pretrained: timm/efficientnet_b0.ra_in1k
        width: 1
        image_size: 128
        epochs: 7
        learning_rate: 0.001
    teacher: {network: resnet18}
    student: {network: fast, width: 1}
    distil: {teacher_share: 0.3, unlabelled_share: 0, foreign_share: 0}
    gate: {min_macro_f1: 0.75, min_recall: 0.5, min_support: 10}
    classify_with: network
    experiments: {folds: 5, batch_sizes: [32, 64], grid: {}}
