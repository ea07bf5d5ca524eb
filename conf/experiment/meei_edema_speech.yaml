# @package _global_
defaults:
  - override /corpus: meei
  - override /task: edema_female
  - override /method: lpc_linear
  - override /decision: hull

name: meei_edema_speech
utterances: [phrase]
cv:
  inner_folds: 10 # hull thresholds carry over best from models close to the final one
