# DVC tracks this file and Hydra reads it, so both always use the same values.
# Nothing under conf/ may set these keys.
seed: 0
features:
  f0_floor_hz: 75
  f0_ceiling_hz: 600
cv:
  folds: 10
  inner_folds: 3
search:
  trials: 20
  random_trials: 10
decision:
  prevalence: null # that of the training visits
  costs:
    true_negative: -1
    miss: 10
    false_alarm: 5
    true_positive: -1
    refer_healthy: 1
    refer_pathological: 2
    wrong_disorder: 3

# The runs of `dvc repro`. `overrides` takes anything that `voxpath train` does.
pipeline:
  demo:
    overrides: ""
  runs:
    svd_multiclass: {first: svd, second: svd, overrides: ""}
