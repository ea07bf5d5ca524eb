# @package _global_
defaults:
  - override /corpus: svd
  - override /task: paralysis_male
  - override /method: [lpc_linear, acoustic]
  - override /decision: hull

name: svd_paralysis_speech
utterances: [phrase]
cv:
  inner_folds: 10 # hull thresholds carry over best from models close to the final one
