kind: pvqd
