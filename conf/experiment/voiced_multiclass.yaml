# @package _global_
defaults:
  - override /corpus: voiced
  - override /task: voiced_four_classes

name: voiced_multiclass
