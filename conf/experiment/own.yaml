# @package _global_
# Your own recordings: add corpus.table=FILE.
defaults:
  - override /corpus: own
  - override /task: by_label

name: own
utterances: null # all that the table names
