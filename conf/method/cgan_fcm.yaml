# @package methods.cgan_fcm
kind: fuzzy
balancing: cgan
gan_steps: 1000
neighbours: 0
steps: 40
space:
  clusters: {low: 3, high: 10}
