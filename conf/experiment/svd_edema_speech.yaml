# @package _global_
defaults:
  - override /corpus: svd
  - override /task: edema_female
  - override /method: [lpc_linear, acoustic]
  - override /decision: hull

name: svd_edema_speech
utterances: [phrase]
cv:
  inner_folds: 10 # hull thresholds carry over best from models close to the final one
