instrument: sky
format_version: 3

# quick: a smoke test, in minutes and with no download. standard: makes the bundled models.
profile: quick

shares: {train: 0.7, validation: 0.1, gate: 0.05, test: 0.15}
test_days: ["2013-11-18", "2017-05-24"] # local dates whose timed photos are never learnt from

tasks:
  genus:
    networks: [mobilenet_v2, resnet18, efficientnet_b0]
    release: {name: sky-genus, network: mobilenet_v2}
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
    profiles:
      quick:
        smoke_test: true
        train: {image_size: 64, width: 0.25, epochs: 4, samples_per_epoch: 640, optimizer: muon, learning_rate: 0.01}
        budgets: {mobilenet_v2: {epochs: 8}, resnet18: {}, efficientnet_b0: {epochs: 2}}
        teacher: null
        distil: {}
        gate: {min_macro_f1: 0.2, min_recall: 0, min_support: 1}
      standard:
        smoke_test: false
        train: {image_size: 224, every_stage: true, epochs: 2}
        budgets:
          mobilenet_v2: {pretrained: timm/mobilenetv2_100.ra_in1k, epochs: 14}
          resnet18: {pretrained: timm/resnet18.a1_in1k}
          efficientnet_b0: {pretrained: timm/efficientnet_b0.ra_in1k}
        teacher: {network: transformer, pretrained: timm/vit_small_patch14_dinov2.lvd142m, frozen: true, image_size: 224}
        distil: {teacher_share: 0.6, hints: 128, hint_weight: 2}
        gate: {min_macro_f1: 0.4, min_recall: 0, min_support: 5}

  cover:
    networks: [unet]
    release: {name: sky-cover, network: unet}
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
    profiles:
      quick:
        smoke_test: true
        train: {image_size: 64, epochs: 3, samples_per_epoch: 480}
        budgets: {unet: {}}
        gate: {min_macro_f1: 0.5, min_recall: 0.1, min_support: 1000}
      standard:
        smoke_test: false
        train: {image_size: 320, epochs: 28, samples_per_epoch: 2400}
        budgets: {unet: {}}
        gate: {min_macro_f1: 0.7, min_recall: 0.2, min_support: 1000}

  type:
    networks: [svm, knn1, knn3, knn5]
    release: {name: sky-type, network: knn1}
    recipe: {image_size: 128}
    profiles:
      quick:
        smoke_test: true
        train: {}
        budgets: {svm: {}, knn1: {}, knn3: {}, knn5: {}}
        gate: {min_macro_f1: 0.5, min_recall: 0, min_support: 1}
      standard:
        smoke_test: false
        train: {}
        budgets: {svm: {}, knn1: {}, knn3: {}, knn5: {}}
        gate: {min_macro_f1: 0.5, min_recall: 0, min_support: 1}
