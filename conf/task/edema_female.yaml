classes:
  pathological: [Reinke Ödem, "*edema*"]
sex: f
