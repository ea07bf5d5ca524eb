kind: own
table: "" # a CSV file or workbook
columns:
  file: file
  speaker: speaker
  label: label
  visit: visit
  utterance: utterance
  age: age
  sex: sex
  start: start
  end: end
  channel: channel
healthy: [healthy, normal, control]
unlabelled: [] # labels whose rows are left out
disorders: [] # labels that only look healthy
encoding: utf-8-sig
sheet: null
