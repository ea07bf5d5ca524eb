# @package _global_
# The attractor HMM at each embedding dimension that Arias-Londoño et al. try.
defaults:
  - /method@methods.hmm_5: hmm_dissimilarity
  - /method@methods.hmm_7: hmm_dissimilarity
  - /method@methods.hmm_10: hmm_dissimilarity
  - override /corpus: svd
  - override /task: binary
  - override /method: []
  - override /decision: hull

name: svd_dimensions
methods:
  hmm_5: {dimension: 5}
  hmm_7: {dimension: 7}
  hmm_10: {dimension: 10}
