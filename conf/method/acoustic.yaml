# @package methods.acoustic
kind: ridge
use_age: false
two_stage: false
penalty: null # chosen from the training visits
