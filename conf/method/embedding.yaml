# @package methods.embedding
kind: ridge
encoder:
  model: facebook/wav2vec2-base-960h # a Hugging Face name, or a folder
  layers: [2, 3]
  precision: auto
acoustic: true # fuse with the acoustic features
use_age: false
two_stage: false
penalty: null # chosen from the training visits
