# @package _global_
# Train on SVD and test on VOICED, both limited to the same bandwidth.
defaults:
  - override /corpus: svd_and_voiced
  - override /task: binary
  - override /method: [acoustic, cgan_ifcm, svm]

name: svd_to_voiced
cv:
  test_corpus: voiced
