kind: meei
