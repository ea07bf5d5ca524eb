vars:
  # The project's own environment if there is one, activated or not.
  - python: PATH="$PWD/.venv/bin:$PATH" python

stages:
  # A copy, so that DVC never deletes or moves the recordings in VOXPATH_DATA. Nor does it depend
  # on them: a colleague who pulls the copy needs no others.
  corpus:
    foreach: ${pipeline.corpora}
    do:
      cmd: ${python} -m src.stage corpus ${key} ${item.utterances}
      outs:
        - stages/corpus/${key}

  features:
    foreach: ${pipeline.runs}
    do:
      cmd: &features >-
        VOXPATH_DATA=stages/corpus ${python} -m src.stage features stages/features/${key}
        +experiment=${key} ${item.overrides}
      deps:
        - stages/corpus/${item.corpus}
        - conf
        - src/voxpath
        - requirements.lock
      params: [features]
      outs:
        - stages/features/${key}

  # Results persist, so that a failed run leaves the previous ones whole.
  train:
    foreach: ${pipeline.runs}
    do:
      cmd: &train
        - >-
          VOXPATH_DATA=stages/corpus ${python} -m src.train +experiment=${key}
          versioned.features=stages/features/${key} ${item.overrides}
        - ${python} -m src.stage scores ${key}
      deps:
        - stages/corpus/${item.corpus}
        - stages/features/${key}
        - conf
        - src/voxpath
        - requirements.lock
      params: &params [seed, features, cv, search, decision]
      outs:
        - results/${key}: {persist: true}
        - stages/scores/${key}.sha256
      metrics:
        - stages/scores/${key}.json

  pooled_features:
    foreach: ${pipeline.pooled}
    do:
      cmd: *features
      deps: [stages/corpus, conf, src/voxpath, requirements.lock]
      params: [features]
      outs:
        - stages/features/${key}

  pooled:
    foreach: ${pipeline.pooled}
    do:
      cmd: *train
      deps: [stages/corpus, "stages/features/${key}", conf, src/voxpath, requirements.lock]
      params: *params
      outs:
        - results/${key}: {persist: true}
        - stages/scores/${key}.sha256
      metrics:
        - stages/scores/${key}.json

  # `python -m src.stage ship ready` then puts its model in the package.
  ready:
    foreach: ${pipeline.shipped}
    do:
      cmd:
        - VOXPATH_DATA=stages/corpus ${python} -m src.train +experiment=${key} ${item.overrides}
        - ${python} -m src.stage scores ${key}
      deps: [stages/corpus, conf, src/voxpath, requirements.lock]
      params: *params
      outs:
        - results/${key}: {persist: true}
        - stages/scores/${key}.sha256
      metrics:
        - stages/scores/${key}.json

  leaky:
    foreach: ${pipeline.leaky}
    do:
      cmd:
        - >-
          VOXPATH_DATA=stages/corpus ${python} -m src.train +experiment=${key}
          versioned.features=stages/features/${key} 'method=${item.method}' protocol=paper
        - ${python} -m src.stage scores ${key}_leaky
      deps: [stages/corpus, "stages/features/${key}", conf, src/voxpath, requirements.lock]
      params: *params
      outs:
        - results/${key}_leaky: {persist: true}
        - stages/scores/${key}_leaky.sha256
        - stages/scores/${key}_leaky.json

  # Patients' data. `dvc push` sends none of these outputs unless you set `push: true` below.
  # A sheet can name files anywhere, so the copy is made afresh each time; what follows it runs
  # only if it has changed.
  private_corpus:
    foreach: ${pipeline.private}
    do:
      cmd: ${python} -m src.stage private_corpus ${key} +experiment=${key} ${item.overrides}
      always_changed: true
      outs:
        - stages/private/corpus/${key}: &private {push: false}

  private_features:
    foreach: ${pipeline.private}
    do:
      cmd: >-
        ${python} -m src.stage features stages/private/features/${key} +experiment=${key}
        versioned.corpus=stages/private/corpus/${key} ${item.overrides}
      deps: ["stages/private/corpus/${key}", conf, src/voxpath, requirements.lock]
      params: [features]
      outs:
        - stages/private/features/${key}: *private

  private_train:
    foreach: ${pipeline.private}
    do:
      cmd:
        - >-
          ${python} -m src.train +experiment=${key} out=results/${key}
          versioned.corpus=stages/private/corpus/${key}
          versioned.features=stages/private/features/${key} ${item.overrides}
        - ${python} -m src.stage scores ${key}
      deps:
        - stages/private/corpus/${key}
        - stages/private/features/${key}
        - conf
        - src/voxpath
        - requirements.lock
      params: *params
      outs:
        - results/${key}: {<<: *private, persist: true}
        - stages/scores/${key}.sha256: *private
      metrics:
        - stages/scores/${key}.json: *private

  # It follows every run, since each writes to stages/scores.
  comparison:
    cmd: ${python} -m src.stage comparison results/summary
    deps: [stages/scores, src/voxpath]
    params: [pipeline]
    outs: [results/summary]

  demo:
    cmd:
      - ${python} -m src.train +experiment=demo ${pipeline.demo.overrides}
      - ${python} -m src.stage scores demo
    deps: [conf, src/voxpath, requirements.lock]
    params: *params
    outs:
      - results/demo: {persist: true}
      - stages/scores/demo.sha256
    metrics:
      - stages/scores/demo.json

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
  - results/svd_edema_speech/roc.csv: *roc
  - results/svd_attractor/roc.csv: *roc
  - results/pvqd_ratings/roc.csv: *roc
  - results/svd_to_voiced/roc.csv: *roc
  - results/svd_and_voiced/roc.csv: *roc
