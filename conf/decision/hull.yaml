# Thresholds on the ROC convex hull; two classes only.
rule: hull
reject: true
