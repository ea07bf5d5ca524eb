# @package methods.csl_ifcm
defaults:
  - ifcm@_here_
  - _self_

balancing: cost
