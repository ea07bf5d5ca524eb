# @package _global_
# Synthetic voices: runs offline, and says nothing about real patients.
defaults:
  - override /corpus: demo
  - override /task: binary

name: demo
