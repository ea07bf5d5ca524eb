classes:
  pathological: ["*"]
sex: null
