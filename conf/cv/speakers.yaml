inner_folds: 3
test_corpus: null # test on this part of a pooled corpus, and train on the rest
balance_age: false
shuffle_labels: false
allow_unlike_forms: false # go on although a codec gives the class away
