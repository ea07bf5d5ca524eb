vars:
  # The project's own environment if there is one, activated or not.
  - python: PATH="$PWD/.venv/bin:$PATH" python

stages:
  # Recordings are never an output, so DVC never deletes or moves them. This stage links them
  # under stages/corpora, and the next one depends on their content.
  corpus:
    foreach: [svd, voiced]
    do:
      cmd: ${python} -m src.stage corpus ${item}
      outs:
        - stages/corpora/${item}.txt: {cache: false}

  features:
    foreach: ${pipeline.runs}
    do:
      cmd: ${python} -m src.stage features ${key} +experiment=${key} ${item.overrides}
      deps:
        - stages/corpora/${item.corpus}
        - stages/corpora/${item.corpus}.txt
        - conf/corpus
        - conf/experiment/${key}.yaml
        - conf/features
        - conf/task
        - src/voxpath/audio
        - src/voxpath/corpora
        - src/voxpath/features
      params: [features]
      outs:
        - stages/features/${key}.csv: {cache: false}

  # Results persist, so that a failed run leaves the previous ones whole.
  train:
    foreach: ${pipeline.runs}
    do:
      cmd: ${python} -m src.train +experiment=${key} ${item.overrides}
      deps:
        - stages/corpora/${item.corpus}
        - stages/features/${key}.csv
        - conf
        - src/voxpath
      params: &train_params [seed, features, cv, search, decision]
      outs:
        - results/${key}: {persist: true}

  pooled:
    foreach: ${pipeline.pooled}
    do:
      cmd: ${python} -m src.train +experiment=${key} ${item.overrides}
      deps:
        - stages/corpora/svd
        - stages/corpora/svd.txt
        - stages/corpora/voiced
        - stages/corpora/voiced.txt
        - conf
        - src/voxpath
      params: *train_params
      outs:
        - results/${key}: {persist: true}

  leaky:
    foreach: ${pipeline.leaky}
    do:
      cmd: ${python} -m src.train +experiment=${key} method=${item.method} protocol=paper
      deps:
        - results/${key}/run.json
        - conf
        - src/voxpath
      params: *train_params
      outs:
        - results/${key}_leaky: {persist: true}

  comparison:
    cmd: ${python} -m src.stage comparison results/summary
    deps:
      - results/svd_multiclass
      - results/svd_binary
      - results/svd_diagnoses
      - results/voiced_multiclass
      - results/voiced_binary
      - results/svd_paralysis_male
      - results/svd_edema_female
      - results/svd_attractor
      - results/svd_to_voiced
      - results/svd_and_voiced
      - results/svd_multiclass_leaky
      - results/svd_binary_leaky
      - results/voiced_multiclass_leaky
      - results/voiced_binary_leaky
      - results/svd_paralysis_male_leaky
      - results/svd_edema_female_leaky
      - results/svd_attractor_leaky
      - src/voxpath/reports
    outs: [results/summary]

  demo:
    cmd: ${python} -m src.train +experiment=demo ${pipeline.demo.overrides}
    deps: [conf, src/voxpath]
    params: *train_params
    outs:
      - results/demo: {persist: true}

metrics:
  - results/demo/metrics.json
  - results/svd_multiclass/metrics.json
  - results/svd_binary/metrics.json
  - results/svd_diagnoses/metrics.json
  - results/voiced_multiclass/metrics.json
  - results/voiced_binary/metrics.json
  - results/svd_paralysis_male/metrics.json
  - results/svd_edema_female/metrics.json
  - results/svd_attractor/metrics.json
  - results/svd_to_voiced/metrics.json
  - results/svd_and_voiced/metrics.json

plots:
  - results/demo/roc.csv: &roc
      x: false_alarm_rate
      y: [acoustic, demographics]
      y_label: detection rate
  - results/svd_multiclass/roc.csv: *roc
  - results/svd_binary/roc.csv: *roc
  - results/svd_diagnoses/roc.csv: *roc
  - results/voiced_multiclass/roc.csv: *roc
  - results/voiced_binary/roc.csv: *roc
  - results/svd_paralysis_male/roc.csv: *roc
  - results/svd_edema_female/roc.csv: *roc
  - results/svd_attractor/roc.csv: *roc
  - results/svd_to_voiced/roc.csv: *roc
  - results/svd_and_voiced/roc.csv: *roc
