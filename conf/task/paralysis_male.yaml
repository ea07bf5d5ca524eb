classes:
  pathological: [Rekurrensparese, "*paralysis*"]
sex: m
