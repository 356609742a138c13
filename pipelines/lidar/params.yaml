instrument: lidar
format_version: 3

# quick: a smoke test, in minutes. standard: about an hour on a CPU.
profile: quick

target: feature_type # or phase, cloud_subtype, aerosol_subtype; give each its own name below
shares: {train: 0.7, validation: 0.08, gate: 0.07, test: 0.15} # of the granules

networks: [unet2d, unet1d, features, recurrent]
release: {name: lidar-scenes, network: unet2d}

recipe:
  preprocessing: curtain
  batch_size: 4
  optimizer: muon
  learning_rate: 0.005
  weight_decay: 0.02
  schedule: cosine
  augment: track
  dice_weight: 1
  max_validation: 16
  int8: false

profiles:
  quick:
    smoke_test: true
    simulation: {granules: 20, records: 18}
    max_tiles: 40
    train: {width: 0.5, batch_size: 2, epochs: 2, samples_per_epoch: 24}
    budgets:
      unet2d: {samples_per_epoch: 160}
      unet1d: {}
      features: {preprocessing: located_features}
      recurrent: {}
    gate: {min_macro_f1: 0.3, min_recall: 0, min_support: 200}

  standard:
    smoke_test: false
    simulation: {granules: 400, records: 26}
    max_tiles: 1200
    train: {epochs: 6, samples_per_epoch: 600}
    budgets:
      unet2d: {samples_per_epoch: 2000}
      unet1d: {}
      features: {preprocessing: located_features, samples_per_epoch: 400}
      recurrent: {}
    gate: {min_macro_f1: 0.6, min_recall: 0, min_support: 1000}
