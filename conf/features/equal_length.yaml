# MEEI's healthy recordings are longer than its patients', which would give the class away.
rate_limit: null
seconds: 0.8
