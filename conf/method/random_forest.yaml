# @package methods.random_forest
kind: forest
trees: 100
leaf: 5
