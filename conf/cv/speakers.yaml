inner_folds: 3
repeats: 1 # deal the speakers this often, and pool the predictions
learning_curve: false # also train on fewer speakers
test_corpus: null # test on this part of a pooled corpus, and train on the rest
conditions: null # test in a simulated office and home; by default, methods that train on copies
leave_sites_out: true # also test each site after training on the others, if the corpus names sites
balance_age: false
shuffle_labels: false
allow_unlike_forms: false # go on although a codec gives the class away
