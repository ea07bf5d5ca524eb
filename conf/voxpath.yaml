# The root of every run's settings. Numbers that DVC tracks are in params.yaml, and only there.
defaults:
  - _self_
  - corpus: demo
  - task: binary
  - features: full_band
  - method: [acoustic, cgan_ifcm, ifcm, cgan_fcm, smote_ifcm, csl_ifcm, random_forest, svm, mfcc_svm]
  - method/demographics # joins every run whose corpus has ages or sexes
  - search: tpe
  - decision: bayes
  - cv: speakers
  - tracking: default
  - params
  - override hydra/job_logging: none
  - override hydra/hydra_logging: none

name: ??? # set by the experiment
out: null # results/<name>
utterances: [a_n]
task:
  ratings: null # all that the corpus has
  gaps: false # keep visits that lack some of the utterances
limits: [] # sentences for the report and the model cards
protocol: honest # "paper" adds each paper's own leaky protocol, and saves no model
jobs: -1 # every core
versioned: # what earlier stages of dvc.yaml wrote
  corpus: null
  features: null
dask_scheduler: null # an address such as tcp://127.0.0.1:8786

hydra:
  output_subdir: null
  run:
    dir: .
