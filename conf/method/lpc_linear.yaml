# @package methods.lpc_linear
kind: lpc
quadratic: false
lpc:
  order: 14
  window: rectangular # or hamming
  estimator: autocorrelation # or burg
