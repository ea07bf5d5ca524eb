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
  site: null # where each visit was recorded, for results by site
healthy: [healthy, normal, control]
unlabelled: [] # labels whose rows are left out
disorders: [] # labels that only look healthy
ratings: [] # headings of numeric columns to predict
encoding: utf-8-sig
sheet: null
