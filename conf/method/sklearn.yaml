# @package methods.sklearn
kind: sklearn
estimator:
  _target_: sklearn.linear_model.LogisticRegression
features: auto # acoustic, clinical, mfcc or null; auto is acoustic unless there is a table
table: null # a sheet of your own features, with a column visit or file
columns: [] # of that sheet; by default all that do not describe the visit
standardise: true
use_age: false
