# @package methods.svm
kind: svm
c: 1.0
gamma: 1.0
