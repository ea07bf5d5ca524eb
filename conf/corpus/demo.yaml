# Synthetic voices.
kind: demo
speakers: 140
seed: 0
