format_version: 1

# quick: a smoke test, in minutes and with no download. standard: makes the bundled models.
profile: quick

shares: {train: 0.7, validation: 0.1, gate: 0.05, test: 0.15}
test_days: ["2013-11-18", "2017-05-24"] # local dates whose timed photos are never learnt from

studies:
  genus:
    name: sky-genus
    task: sky-genus
    networks: [mobilenet_v2, resnet18, efficientnet_b0]
    release: mobilenet_v2
    recipe:
      preprocessing: stretch_photo
      batch_size: 32
      optimizer: adamw
      learning_rate: 0.001
      weight_decay: 0.05
      schedule: cosine
      weighted_sampling: false
      augment: photos
      int8: false
  cover:
    name: sky-cover
    task: sky-cover
    networks: [unet]
    release: unet
    recipe:
      preprocessing: stretch_photo
      batch_size: 8
      optimizer: muon
      learning_rate: 0.005
      weight_decay: 0.02
      schedule: cosine
      augment: skies
      campaign_shares: {wsiseg: 0.45, tsi: 0.15, hyta: 0.12, horizons: 0.28}
      int8: false
  type:
    name: sky-type
    task: sky-type
    networks: [svm, knn1, knn3, knn5]
    release: knn1

profiles:
  quick:
    smoke_test: true
    probe: null
    budgets:
      genus:
        train: {image_size: 64, width: 0.25, epochs: 4, samples_per_epoch: 640, optimizer: muon, learning_rate: 0.01}
        networks: {mobilenet_v2: {epochs: 8}, resnet18: {}, efficientnet_b0: {epochs: 2}}
        gate: {min_macro_f1: 0.2, min_recall: 0, min_support: 1}
      cover:
        train: {image_size: 64, epochs: 3, samples_per_epoch: 480}
        gate: {min_macro_f1: 0.5, min_recall: 0.1, min_support: 1000}
      type:
        gate: {min_macro_f1: 0.5, min_recall: 0, min_support: 1}

  standard:
    smoke_test: false
    probe: {pretrained: timm/vit_small_patch14_dinov2.lvd142m, teacher_share: 0.6, hints: 128, hint_weight: 2}
    budgets:
      genus:
        train: {image_size: 224, every_stage: true, epochs: 2}
        networks:
          mobilenet_v2: {pretrained: timm/mobilenetv2_100.ra_in1k, epochs: 14}
          resnet18: {pretrained: timm/resnet18.a1_in1k}
          efficientnet_b0: {pretrained: timm/efficientnet_b0.ra_in1k}
        gate: {min_macro_f1: 0.4, min_recall: 0, min_support: 5}
      cover:
        train: {image_size: 320, epochs: 28, samples_per_epoch: 2400}
        gate: {min_macro_f1: 0.7, min_recall: 0.2, min_support: 1000}
      type:
        gate: {min_macro_f1: 0.5, min_recall: 0, min_support: 1}
