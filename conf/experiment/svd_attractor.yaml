# @package _global_
defaults:
  - override /corpus: svd
  - override /task: binary
  - override /method: [hmm_dissimilarity, chaos_knn, acoustic]
  - override /decision: hull

name: svd_attractor
