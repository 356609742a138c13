instrument: cpi
format_version: 3

# For the networks that are trained anew. quick: a smoke test. standard: a real comparison, in hours. paper: for a GPU.
profile: quick

networks: [alexnet, vgg16, vgg19, resnet18, resnet34, resnet152, densenet169, densenet201, efficientnet_b0]

extract:
  pixel_size_um: null # the CPI's 2.3

flight:
  utc_offset: null # hours that the probe's clock is ahead of UTC
  utc_offsets: {} # the same by campaign, such as {MC3E: -5}
  state_variables: [] # more variables to join from data/aircraft

labels:
  classes: [aggregate, budding_rosette, bullet_rosette, column, compact_irregular, fragment, plate, rimed, sphere]
  subclasses: {} # each with the class that it is split from, such as {dendrite: plate}
  shares: {train: 0.7, validation: 0.1, gate: 0.1, test: 0.1}
  folds: 4 # by which fine-tuning is cross-validated
  stretch_s: 20 # sheets that end in one such stretch of flight share a split
  min_per_class: 5 # in the training split
  conflicts: stop # or leave_out, when one picture has two labels

release:
  name: habit # of the experiment; the models are habit-vgg16 and habit-fast
  network: vgg16

# How the incumbents are trained further, in every profile. null: they are not.
fine_tune:
  recipe: {epochs: 2, batch_size: 32, optimizer: adamw, learning_rate: 0.0003, schedule: cosine, fixed_norms: true}
  samples_per_label: 15
  min_samples: 2000
  max_samples: 12000

# Przybylo et al. (2022), section 4b. Each profile lists only what it changes.
recipe:
  seed: 0
  pretrained: null
  preprocessing: stretch_and_orient
  image_size: 224
  epochs: 20
  batch_size: 64
  optimizer: nesterov
  learning_rate: 0.01
  momentum: 0.9
  schedule: halve_on_plateau
  weighted_sampling: true
  augment: flips

profiles:
  quick:
    smoke_test: true
    simulate: {seed: 0, per_class: 340, held_out: 40, foreign: 300}
    max_unlabelled: 2000
    train:
      image_size: 64
      width: 0.25
      pooled_head: true
      batch_size: 32
      epochs: 2
      samples_per_epoch: 640
      optimizer: adamw
      learning_rate: 0.003
      schedule: cosine
      real_weight: 3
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
    student:
      network: fast
      image_size: 64
      epochs: 3
      optimizer: adamw
      learning_rate: 0.004
      schedule: cosine
      real_weight: 3
    network_student: null
    distil: {}
    gate: {min_macro_f1: 0.6, min_recall: 0.25, min_support: 5}
    classify_with: network
    experiments:
      folds: 5
      batch_sizes: [16, 32, 64, 128, 256]
      grid: {learning_rate: [0.003, 0.01, 0.03], weight_decay: [0.0, 0.001]}
      changes: {epochs: 2, samples_per_epoch: 1024}

  standard:
    smoke_test: false
    simulate: {seed: 0, per_class: 2800, held_out: 40, foreign: 10000}
    max_unlabelled: 2500
    train:
      image_size: 64
      width: 0.25
      pooled_head: true
      epochs: 24
      samples_per_epoch: 4000
      optimizer: muon
      learning_rate: 0.01
      weight_decay: 0.05
      schedule: cosine
      real_weight: 50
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
    teacher:
      network: ensemble
      frozen: true
      pretrained: timm/vit_small_patch14_dinov2.lvd142m
      preprocessing: align_particle
      image_size: 140
      ensemble:
        - {pretrained: timm/convnext_tiny.fb_in22k_ft_in1k, preprocessing: stretch_and_orient, image_size: 128}
        - {pretrained: timm/convnext_tiny.fb_in22k_ft_in1k, image_size: 128}
        - {preprocessing: stretch_and_orient}
      real_weight: 3
    student:
      network: fast_deep
      preprocessing: align_particle
      image_size: 96
      small_size: 32
      epochs: 18
      samples_per_epoch: 100000
      optimizer: muon
      learning_rate: 0.004
      weight_decay: 0.05
      schedule: cosine
      augment: full
      real_weight: 8
    network_student:
      preprocessing: align_particle
      image_size: 96
      head_width: 2048
      epochs: 18
      samples_per_epoch: 50000
      optimizer: muon
      learning_rate: 0.004
      weight_decay: 0.1
      schedule: cosine
      augment: full
      real_weight: 8
    distil: {teacher_share: 0.4, unlabelled_share: 0.38, views: 36000, foreign_share: 0.04, hints: 128, hint_weight: 2}
    gate: {min_macro_f1: 0.6, min_recall: 0.4, min_support: 10}
    classify_with: fast
    experiments:
      folds: 3
      batch_sizes: [16, 32, 64, 128, 256]
      grid: {learning_rate: [0.003, 0.01, 0.03], weight_decay: [0.0, 0.05]}
      changes: {}

  paper:
    smoke_test: false
    simulate: {seed: 0, per_class: 2200, held_out: 275, foreign: 3000}
    max_unlabelled: 100000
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
    teacher: {network: vgg16}
    student:
      network: fast
      image_size: 96
      small_size: 32
      epochs: 40
      optimizer: adamw
      learning_rate: 0.004
      weight_decay: 0.05
      schedule: cosine
      augment: full
    network_student: null
    distil: {teacher_share: 0.5, unlabelled_share: 0.2, foreign_share: 0.03}
    gate: {min_macro_f1: 0.6, min_recall: 0.4, min_support: 10}
    classify_with: network
    experiments:
      folds: 5
      batch_sizes: [32, 64, 128, 256, 512, 1024]
      grid: {learning_rate: [0.003, 0.01, 0.03], weight_decay: [0.0, 0.0005], epochs: [20, 50]}
      changes: {}
