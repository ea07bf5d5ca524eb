uri: null # MLFLOW_TRACKING_URI, or SQLite in the working folder
share_visits: false # send predictions, reports and models of a private corpus to a server
