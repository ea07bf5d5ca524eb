# @package methods.smote_ifcm
defaults:
  - ifcm@_here_
  - _self_

balancing: smote
