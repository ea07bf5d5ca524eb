# @package methods.embedding
kind: ridge
encoder:
  model: facebook/wav2vec2-base-960h # a Hugging Face name, or a folder
  layers: [2, 3]
  precision: auto
acoustic: true # fuse with the acoustic features
copies: 2 # degraded copies of each training visit; 0 for none
heads: true # also for the vowels or the speech alone, and for narrower bands
telephone: true # the narrowest of those
leave_out: []
use_age: false
two_stage: false
penalty: null # chosen from the training visits
linear: 0.3
steadiness: 10
