# @package _global_
defaults:
  - override /corpus: meei
  - override /task: binary
  - override /features: equal_length
  - override /method: [hmm_dissimilarity, chaos_knn]
  - override /decision: hull

name: meei_attractor
