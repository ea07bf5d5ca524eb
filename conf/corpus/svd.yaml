kind: svd
