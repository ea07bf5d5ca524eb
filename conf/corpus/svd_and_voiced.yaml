defaults:
  - svd@parts.svd
  - voiced@parts.voiced
  - _self_

kind: pooled
