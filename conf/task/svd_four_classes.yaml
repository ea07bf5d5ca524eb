# Chui et al. call the last class reflux laryngitis; SVD does not.
classes:
  hyperkinetic: [Hyperfunktionelle Dysphonie]
  hypokinetic: [Hypofunktionelle Dysphonie]
  laryngitis: [Laryngitis]
sex: null
