# @package _global_
defaults:
  - override /corpus: voiced
  - override /task: binary

name: voiced_binary
