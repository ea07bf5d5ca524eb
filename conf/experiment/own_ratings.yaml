# @package _global_
# A numeric column of your own sheet: add corpus.table=FILE corpus.ratings=[HEADING].
defaults:
  - override /corpus: own
  - override /task: by_label
  - override /method: [acoustic]

name: own_ratings
utterances: null # all that the table names
