# @package methods.mfcc_svm
kind: mfcc_svm
c: 1.0
gamma: 1.0
