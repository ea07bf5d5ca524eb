# @package _global_
# Clinicians' CAPE-V ratings, and normal against dysphonic, from whole sessions.
defaults:
  - override /corpus: pvqd
  - override /task: binary
  - override /method: [acoustic, embedding, avqi]

name: pvqd_ratings
utterances: [a, speech]
methods:
  embedding:
    encoder: # rates as well as wav2vec 2.0, at a quarter of the time
      model: openai/whisper-base
      layers: [3, 4]
