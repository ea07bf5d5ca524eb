# @package methods.chaos_knn
kind: chaos
chaos:
  points: 2000
  dimension: 5
neighbours: 1
