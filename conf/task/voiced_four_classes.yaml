classes:
  hyperkinetic: [hyperkinetic dysphonia]
  hypokinetic: [hypokinetic dysphonia]
  reflux: [reflux laryngitis]
sex: null
