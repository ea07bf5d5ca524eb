# @package _global_
defaults:
  - override /corpus: meei
  - override /task: edema_female
  - override /features: equal_length
  - override /method: lpc_linear
  - override /decision: hull

name: meei_edema_female
cv:
  inner_folds: 10 # hull thresholds carry over best from models close to the final one
