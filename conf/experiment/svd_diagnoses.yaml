# @package _global_
# SVD's common organic diagnoses.
defaults:
  - override /corpus: svd
  - override /task: svd_common
  - override /method: [acoustic, svm]

name: svd_diagnoses
