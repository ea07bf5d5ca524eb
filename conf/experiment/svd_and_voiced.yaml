# @package _global_
# Cross-validate on both corpora together, limited to the same bandwidth.
defaults:
  - override /corpus: svd_and_voiced
  - override /task: binary
  - override /method: [acoustic, cgan_ifcm, svm]

name: svd_and_voiced
