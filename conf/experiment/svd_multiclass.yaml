# @package _global_
defaults:
  - override /corpus: svd
  - override /task: svd_four_classes

name: svd_multiclass
utterances: [phrase]
methods:
  acoustic:
    telephone: false # that head would add a quarter to the run's time
