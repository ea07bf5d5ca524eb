kind: voiced
