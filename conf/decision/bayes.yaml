# The action of least expected cost under the calibrated probabilities.
rule: bayes
reject: true
