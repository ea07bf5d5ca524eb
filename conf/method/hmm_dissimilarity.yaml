# @package methods.hmm_dissimilarity
kind: hmm
attractor:
  points: 2000
dimension: null # from false neighbours
words: 256
states: 3
horizon: 10
rho: 0.5
gamma: 1.0
neighbours: 1
