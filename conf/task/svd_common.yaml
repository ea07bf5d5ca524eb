classes:
  paralysis: [Rekurrensparese]
  laryngitis: [Laryngitis]
  edema: [Reinke Ödem]
  polyp: [Stimmlippenpolyp]
  leukoplakia: [Leukoplakie]
  carcinoma: [Stimmlippenkarzinom]
sex: null
