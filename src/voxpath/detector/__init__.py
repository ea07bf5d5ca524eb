"""A detector is extractors, a method, a calibrator and a decision rule: the only thing saved."""
