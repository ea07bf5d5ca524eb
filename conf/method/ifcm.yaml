# @package methods.ifcm
kind: fuzzy
balancing: none
neighbours: 10
steps: 40
space:
  clusters: {low: 3, high: 10}
  omega_n: {low: 0.0, high: 3.0}
  omega_0: {low: 0.5, high: 3.0}
