# @package _global_
# The model that ships with voxpath.
defaults:
  - override /corpus: pvqd_and_svd
  - override /task: binary
  - override /method: [acoustic]

name: ready
utterances: [a_n, phrase]
task:
  gaps: true
methods:
  acoustic:
    copies: 4
