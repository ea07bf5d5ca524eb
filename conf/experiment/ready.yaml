# @package _global_
# The model that ships with voxpath. Its stage of dvc.yaml also sets the prevalence.
defaults:
  - override /corpus: pvqd_and_svd
  - override /task: binary
  - override /method: [acoustic]

name: ready
utterances: [a_n, phrase]
task:
  gaps: true
methods:
  acoustic:
    copies: 4
    # These follow the words and the vowel's colour, which differ from user to user.
    leave_out: [spectral shape, spectral change, modulation, course over time, sound by sound]
limits:
  - Ratings, and all heads with speech, were learned from PVQD alone, whose speakers read the six English CAPE-V sentences. Other speech, such as counting, is graded too severely or referred.
  - In PVQD, pathological means that clinicians heard a dysphonia (mean GRBAS grade 1 or more). In SVD it means a diagnosis. Neither rules out a disease.
  - The speakers are nearly all adults, and the patients are older than the healthy speakers.
  - Office and home are simulated. On real phones and laptops about half of healthy vowels are referred.
