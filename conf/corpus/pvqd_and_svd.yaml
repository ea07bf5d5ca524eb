defaults:
  - pvqd@parts.pvqd
  - svd@parts.svd
  - _self_

kind: pooled
utterances:
  svd: [a_n]
