rate_limit: null # a little below the lowest sample rate in the corpus
seconds: null # the whole phonation
