"""From scores to probabilities to actions. Class 0 is healthy; action K of K classes is to refer."""
