# @package _global_
defaults:
  - override /corpus: svd
  - override /task: binary

name: svd_binary
