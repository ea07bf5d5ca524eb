# DVC tracks this file and Hydra reads it, so both always use the same values.
# Nothing under conf/ may set these keys.
seed: 0
features:
  f0_floor_hz: 75
  f0_ceiling_hz: 600
cv:
  folds: 10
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
  corpora:
    svd: {utterances: a_n phrase}
    voiced: {utterances: a_n}
    pvqd: {utterances: a speech}
  runs:
    svd_multiclass: {corpus: svd, overrides: ""}
    svd_binary: {corpus: svd, overrides: ""}
    svd_diagnoses: {corpus: svd, overrides: ""}
    voiced_multiclass: {corpus: voiced, overrides: ""}
    voiced_binary: {corpus: voiced, overrides: ""}
    svd_paralysis_male: {corpus: svd, overrides: ""}
    svd_edema_female: {corpus: svd, overrides: ""}
    svd_edema_speech: {corpus: svd, overrides: ""}
    svd_attractor: {corpus: svd, overrides: ""}
    svd_dimensions: {corpus: svd, overrides: ""}
    pvqd_ratings: {corpus: pvqd, overrides: ""}
  pooled:
    svd_to_voiced: {overrides: ""}
    svd_and_voiced: {overrides: ""}
  shipped:
    ready: {overrides: decision.prevalence=0.2}
  # The same experiments under their papers' own, leaky protocols.
  leaky:
    svd_multiclass: {method: cgan_ifcm}
    svd_binary: {method: cgan_ifcm}
    voiced_multiclass: {method: cgan_ifcm}
    voiced_binary: {method: cgan_ifcm}
    svd_paralysis_male: {method: lpc_linear}
    svd_edema_female: {method: lpc_linear}
    svd_edema_speech: {method: lpc_linear}
    svd_attractor: {method: "[hmm_dissimilarity,chaos_knn]"}
  # Runs on patients' data, which `dvc push` leaves out. For example:
  #   own: {overrides: corpus.table=clinic/recordings.csv}
  #   meei_attractor: {overrides: protocol=paper}
  private: {}
