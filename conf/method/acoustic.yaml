# @package methods.acoustic
kind: ridge
copies: auto # degraded copies of each training visit; 0 for none
heads: true # also for the vowels or the speech alone, and for narrower bands
telephone: true # the narrowest of those
leave_out: []
use_age: false
two_stage: false
penalty: null # chosen from the training visits
linear: 0.3
steadiness: 10
