# @package methods.cgan_ifcm
defaults:
  - ifcm@_here_
  - _self_

balancing: cgan
gan_steps: 1000
