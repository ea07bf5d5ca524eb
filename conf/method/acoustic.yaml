# @package methods.acoustic
kind: ridge
use_age: false
two_stage: false
penalty: 1.0
